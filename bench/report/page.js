// The replays. Text from models and users only ever becomes text nodes.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const games = new Map(data.games.map((game) => [game.id, game]));
const FILTERS = ["table", "model", "outcome"];

// On show: one game, or the two hunts of a duel with the starter first. `moves` holds, for each
// step, the side that moves in it.
let sides = [];
let moves = [];
let step = 0;

function element(tag, classes, ...children) {
  const node = document.createElement(tag);
  node.className = classes;
  node.append(...children.filter(Boolean));
  return node;
}

const link = (fields) => `#${new URLSearchParams(fields)}`;

// The list of games

// A game of the user's own may answer with any text.
function answerOf(turn) {
  const word = /^(Yes|No|Maybe|Invalid|End)$/.test(turn.answer) ? turn.answer : "";
  return element("span", `answer ${word}`, turn.answer);
}

function fillFilters() {
  for (const name of FILTERS) {
    const values = [...new Set(data.games.map((game) => game[name]))];
    $(name).append(new Option("All", ""), ...values.map((value) => new Option(value, value)));
    $(name).addEventListener("change", () => {
      const [first] = listGames();
      if (!first) return;
      show(first);
      remember();
    });
  }
}

function listGames() {
  const fits = (game) => FILTERS.every((name) => ["", game[name]].includes($(name).value));
  const listed = data.games.filter(fits);
  const [some, all] = [listed.length, games.size].map((count) => count.toLocaleString("en"));
  $("matches").textContent = `${some} of ${all} games`;
  $("games").replaceChildren(...listed.map(entry));
  $("viewer").hidden = !listed.length;
  return listed;
}

function entry(game, index, listed) {
  const anchor = element(
    "a",
    "",
    element("b", "", game.secret),
    element("span", game.cause ? "lost" : "won", game.outcome),
    element("small", "", `${game.model} · round ${game.round}`),
  );
  anchor.href = link({ game: game.id });
  anchor.dataset.id = game.id;
  const heading = game.table !== listed[index - 1]?.table && element("h4", "", game.table);
  return element("li", "", heading, anchor);
}

function markInList(game) {
  for (const anchor of $("games").querySelectorAll("a")) {
    anchor.ariaCurrent = anchor.dataset.id === game.id ? "true" : null;
  }
  const item = $("games").querySelector("[aria-current]")?.parentElement;
  const offset = item ? item.offsetTop - $("games").scrollTop : 0;
  if (offset < 0 || offset > $("games").clientHeight - 20) $("games").scrollTop = item.offsetTop;
}

// One game or duel

function show(game, rivalId, at = 0) {
  const rivals = Object.keys(game.duels).map((id) => games.get(id));
  const rival = rivals.find((each) => each.id === rivalId) ?? rivals[0];
  const shown = rival ? [game, rival] : [game];
  sides = shown.map(side);
  moves = [];
  for (let turn = 0; shown.some((each) => turn < each.turns.length); turn++) {
    moves.push(...sides.filter((each) => turn < each.game.turns.length));
  }
  $("sides").replaceChildren(...sides.map((each) => each.node));
  $("against").hidden = $("swap").hidden = !rival;
  $("rival").replaceChildren(
    ...rivals.map((each) => new Option(each.model, each.id, false, each === rival)),
  );
  if (rival) $("swap").href = link({ game: rival.id, vs: game.id });
  $("verdict").textContent = `${game.table}, round ${game.round}. ${verdict(game, rival)}`;
  $("step").max = moves.length;
  $("viewer").hidden = false;
  markInList(game);
  goTo(at);
}

function verdict(game, rival) {
  if (!rival) return game.ending;
  const [winner, ending] = game.duels[rival.id];
  const result = winner === null ? "A draw" : `${[game, rival][winner].model} wins`;
  return `${result}: ${data.endings[ending]}.`;
}

function side(game) {
  const portraits = new Map(game.board ? data.portraits[game.deck] : []);
  const cards = (game.board ?? []).map((name) => card(name, portraits.get(name), game.secret));
  const made = { game, cards, status: element("p", ""), now: element("div", "now") };
  made.log = game.turns.map((turn, index) => logLine(made, turn, index + 1));
  made.node = element(
    "div",
    "side",
    element("header", "", element("h4", "", game.model), made.status),
    element("div", "board", ...cards),
    made.now,
    element("ol", "log", ...made.log),
  );
  return made;
}

function card(name, portrait, secret) {
  const picture = portrait && Object.assign(new Image(), { src: portrait, alt: "" });
  const classes = name === secret ? "card secret" : "card";
  const node = element("div", classes, element("div", "face", picture), element("span", "", name));
  node.title = name;
  return node;
}

function logLine(owner, turn, number) {
  const fatal = number === owner.game.fatal;
  const line = element(
    "li",
    fatal ? "fatal" : "",
    element("span", "", `${number}`),
    element("bdi", "", turn.question, fatal && element("span", "alarm", "Flipped the secret")),
    answerOf(turn),
  );
  line.addEventListener("click", () => {
    const steps = moves.flatMap((mover, index) => (mover === owner ? [index + 1] : []));
    stepTo(steps[number - 1]);
  });
  return line;
}

// One step

function goTo(wanted) {
  step = Math.max(0, Math.min(moves.length, wanted));
  $("step").value = step;
  $("position").textContent = `${step} of ${moves.length}`;
  $("back").disabled = step === 0;
  $("next").disabled = step === moves.length;
  for (const each of sides) {
    draw(each, moves.slice(0, step).filter((mover) => mover === each).length);
    each.now.classList.toggle("moving", moves[step - 1] === each);
  }
}

function standingAfter(game, played) {
  const last = game.turns.slice(0, Math.max(0, played)).findLast((turn) => turn.standing);
  return new Set(last ? last.standing : game.board?.keys());
}

function draw({ game, cards, status, now, log }, played) {
  const [before, after] = [standingAfter(game, played - 1), standingAfter(game, played)];
  cards.forEach((node, place) => {
    node.classList.toggle("down", !after.has(place));
    node.classList.toggle("fresh", before.has(place));
  });
  log.forEach((line, index) => {
    line.classList.toggle("current", index + 1 === played);
    line.classList.toggle("ahead", index >= played);
  });
  status.textContent = game.board
    ? `hunts ${game.secret} · ${after.size} standing`
    : `The secret is ${game.secret}`;
  now.replaceChildren(...describe(game, played).filter(Boolean));
}

function describe(game, played) {
  const cause = game.cause ? ` Cause: ${game.cause.toLowerCase()}.` : "";
  const over = played === game.turns.length;
  const ending = over && element("p", game.cause ? "lost" : "won", game.ending + cause);
  if (!played) return [ending || element("p", "note", "No move yet.")];
  const turn = game.turns[played - 1];
  const look = turn.look ? `: its own look at ${game.secret} said ${turn.look}` : "";
  return [
    element("p", "question", turn.question),
    element(
      "div",
      "votes",
      answerOf(turn),
      turn.remark && element("span", "chip", turn.remark),
      ...turn.votes.map(([judge, answer, words]) =>
        element("span", `chip vote ${answer ?? ""}`, `${judge}: ${words}`),
      ),
    ),
    played === game.fatal && element("p", "alarm", `Flipped the secret${look}.`),
    turn.reasoning && element("div", "reasoning", turn.reasoning),
    ending,
  ];
}

// The address, and the controls

function remember() {
  const [first, second] = sides.map((each) => each.game.id);
  history.replaceState(null, "", link({ game: first, ...(second && { vs: second }), step }));
}

function stepTo(wanted) {
  goTo(wanted);
  remember();
}

function followLink() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const game = games.get(fields.get("game"));
  if (game) show(game, fields.get("vs"), parseInt(fields.get("step")) || 0);
  else if (fields.has("game")) $("matches").textContent = "The linked game is not in this page.";
  return fields.has("game");
}

function onScreen(node) {
  const { top, bottom } = node.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

$("back").addEventListener("click", () => stepTo(step - 1));
$("next").addEventListener("click", () => stepTo(step + 1));
$("step").addEventListener("input", () => stepTo($("step").valueAsNumber));
$("rival").addEventListener("change", () => {
  location.hash = link({ game: sides[0].game.id, vs: $("rival").value });
});
addEventListener("hashchange", () => {
  if (followLink() && !onScreen($("step"))) $("viewer").scrollIntoView();
});
addEventListener("keydown", (event) => {
  const stride = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  // Elsewhere these keys scroll a wide table, or with Alt go back a page.
  if (!stride || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.target.closest(".scroll") || !onScreen($("viewer"))) return;
  event.preventDefault();
  stepTo(step + stride);
});

fillFilters();
show(listGames()[0]);
if (followLink()) $("viewer").scrollIntoView();
