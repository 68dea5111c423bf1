// One game or duel, step by step. Text from models and users only ever becomes text nodes.
// This and page.js are joined into one script.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const portraits = new Map(data.portraits);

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

function choose(select, value) {
  select.value = value;
  select.nextElementSibling.textContent = select.selectedOptions[0]?.text ?? value;
}

const isLoss = (outcome) => !["solved", "unscored"].includes(outcome);
const toneOf = ({ outcome }) => ({ solved: "won", unscored: "unscored" })[outcome] ?? "lost";

// A game of the user's own may answer with any text.
const tintOf = (answer) => (/^(Yes|No|Maybe|Invalid|End)$/.test(answer) ? answer : "");
const answerOf = (turn) => element("span", `answer ${tintOf(turn.answer)}`, turn.answer);

// The base comes first, if there is one.
function rivalsOf({ hunt, table, round, model }) {
  if (!hunt) return [];
  return data.games
    .filter((each) => each.table === table && each.round === round && each.model !== model)
    .filter((each) => each.hunt?.seat === hunt.against)
    .sort((one, other) => (other.model === data.base) - (one.model === data.base));
}

function show(game, rivalId) {
  const rivals = rivalsOf(game);
  const rival = rivals.find((each) => each.id === rivalId) ?? rivals[0];
  const shown = rival ? [game, rival] : [game];
  sides = shown.map(side);
  moves = [];
  for (let turn = 0; shown.some((each) => turn < each.turns.length); turn++) {
    moves.push(...sides.filter((each) => turn < each.game.turns.length));
  }
  $("sides").replaceChildren(...sides.map((each) => each.node));
  $("against").hidden = !rival;
  $("rival").replaceChildren(...rivals.map((each) => new Option(each.model, each.id)));
  choose($("rival"), rival?.id ?? "");
  $("verdict").textContent = `${game.table}, round ${game.round}. ${rival ? duel(game, rival) : ""}`;
  $("list").hidden = game.list === null;
  $("terms").replaceChildren(...(data.lists[game.list] ?? []).map((name) => term(name, shown)));
  $("step").max = moves.length;
}

function duel(game, rival) {
  const [winner, ending] = data.duels[`${game.hunt.finish} ${rival.hunt.finish}`];
  const result = winner === null ? "A draw" : `${[game, rival][winner].model} wins`;
  return `${result}: ${data.endings[ending]}.`;
}

function term(name, shown) {
  const node = element("li", "", name);
  const guessed = shown.some((game) => game.turns.some((turn) => turn.guess === name));
  if (shown.some((game) => game.secret === name)) node.className = "secret";
  else if (guessed) node.className = "guessed";
  return node;
}

function side(game) {
  const pictures = new Map(portraits.get(game.deck));
  const cards = (game.board ?? []).map((name) => card(name, pictures.get(name), game.secret));
  const made = { game, cards, status: element("p", "") };
  made.log = game.turns.map((turn, index) => logLine(made, turn, index + 1));
  made.node = element(
    "div",
    "side",
    element("header", "", element("h4", "", game.model), made.status),
    element("div", "board", ...cards),
    element("p", `ending ${toneOf(game)}`, game.ending, whyOf(game)),
    element("ol", "log", ...made.log),
  );
  return made;
}

function whyOf({ outcome }) {
  if (outcome === "unscored") return " It counts in no table.";
  return isLoss(outcome) ? ` Cause: ${data.outcomes[outcome].toLowerCase()}.` : "";
}

function card(name, portrait, secret) {
  const picture = portrait && Object.assign(new Image(), { src: portrait, alt: "" });
  const classes = name === secret ? "card secret" : "card";
  return element("div", classes, element("div", "face", picture), element("span", "", name));
}

function logLine(owner, turn, number) {
  const fatal = number === owner.game.fatal;
  const line = element(
    "li",
    fatal ? "fatal" : "",
    element("span", "", `${number}`),
    element("bdi", "", turn.question, fatal && element("span", "alarm", "Flipped the secret")),
    answerOf(turn),
    turn.reasoning && element("div", "reasoning", turn.reasoning),
  );
  line.addEventListener("click", () => stepTo(stepOf(owner, number)));
  return line;
}

// The step in which a side plays its turn of that number.
function stepOf(owner, number) {
  return moves.flatMap((mover, index) => (mover === owner ? [index + 1] : []))[number - 1] ?? 0;
}

function goTo(wanted) {
  step = Math.max(0, Math.min(moves.length, wanted));
  $("step").value = step;
  $("position").textContent = `${step} of ${moves.length}`;
  // Not `disabled`, which would take the keyboard's focus away at either end.
  $("back").ariaDisabled = step === 0;
  $("next").ariaDisabled = step === moves.length;
  const playedBy = (each) => moves.slice(0, step).filter((mover) => mover === each).length;
  const mover = moves[step - 1];
  for (const each of sides) {
    draw(each, playedBy(each));
    each.node.classList.toggle("moving", each === mover);
  }
  const before = moves.length ? "Press → for the first move." : "No move was made.";
  const now = mover ? describe(mover.game, playedBy(mover)) : [element("p", "mover", before)];
  $("now").replaceChildren(...now.filter(Boolean));
}

function standingAfter(game, played) {
  const last = game.turns.slice(0, Math.max(0, played)).findLast((turn) => turn.standing);
  return new Set(last ? last.standing : game.board?.keys());
}

function draw({ game, cards, status, log }, played) {
  const [before, after] = [standingAfter(game, played - 1), standingAfter(game, played)];
  cards.forEach((node, place) => {
    node.classList.toggle("down", !after.has(place));
    node.classList.toggle("fresh", before.has(place));
  });
  log.forEach((line, index) => {
    line.classList.toggle("current", index + 1 === played);
    line.classList.toggle("ahead", step > 0 && index >= played);
  });
  status.textContent = game.board
    ? `hunts ${game.secret} · ${after.size} standing`
    : `The secret is ${game.secret}`;
}

function describe(game, played) {
  const turn = game.turns[played - 1];
  const look = turn.look ? `: its own look at ${game.secret} said ${turn.look}` : "";
  return [
    element("p", "mover", `${game.model}, turn ${played}`),
    element("p", "question", turn.question),
    element(
      "div",
      "votes",
      answerOf(turn),
      turn.remark && element("span", "chip", turn.remark),
      ...turn.votes.map(([judge, answer, words]) =>
        element("span", `chip vote ${tintOf(answer)}`, `${judge}: ${words}`),
      ),
    ),
    played === game.fatal && element("p", "alarm", `Flipped the secret${look}.`),
  ];
}
