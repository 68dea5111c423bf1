// The list of games, and the controls. What they show is a function of the page's address.

const games = new Map(data.games.map((game) => [game.id, game]));
const FILTERS = Object.keys(data.filters);

let fields = {}; // the filters, and game, vs and step
let listedBy = null; // the filters that the list was made for

const query = (some) => `${new URLSearchParams(Object.entries(some).filter(([, value]) => value))}`;
const filters = () => Object.fromEntries(FILTERS.map((name) => [name, fields[name] ?? ""]));
const link = (more) => `#${query({ ...filters(), ...more }) || "table="}`;

// The list

// Of a game, or of a count of games.
function fits(each) {
  const has = (name, value) => each[name] === value;
  const isLost = (name, value) => name === "outcome" && value === "lost" && isLoss(each.outcome);
  return Object.entries(filters()).every((pair) => !pair[1] || has(...pair) || isLost(...pair));
}

function listGames(listed) {
  for (const [name, value] of Object.entries(filters())) choose($(name), value);
  if (listedBy === link()) return;
  listedBy = link();
  const all = data.counts.filter(fits).reduce((sum, each) => sum + each.games, 0);
  $("matches").textContent = tally(listed.length, all);
  $("games").replaceChildren(...listed.map(entry));
}

function tally(held, all) {
  const [some, total] = [held, all].map((count) => count.toLocaleString("en"));
  if (held < all) return `${some} of the ${total} ${held === 1 ? "is" : "are"} in this page`;
  return `${total} ${all === 1 ? "game" : "games"}`;
}

function entry(game, index, listed) {
  const anchor = element(
    "a",
    "",
    element("b", "", game.secret),
    element("span", toneOf(game), data.outcomes[game.outcome]),
    element("small", "", `${game.model} · round ${game.round}`),
  );
  anchor.href = link({ game: game.id });
  anchor.dataset.id = game.id;
  const heading = game.table !== listed[index - 1]?.table && element("h4", "", game.table);
  return element("li", "", heading, anchor);
}

// The whole list is one stop for the Tab key.
function markInList(game) {
  const anchors = [...$("games").querySelectorAll("a")];
  const current = anchors.find((anchor) => anchor.dataset.id === game?.id);
  for (const anchor of anchors) {
    anchor.ariaCurrent = anchor === current ? "true" : null;
    anchor.tabIndex = anchor === (current ?? anchors[0]) ? 0 : -1;
  }
  const top = current?.parentElement.offsetTop ?? 0;
  const offset = top - $("games").scrollTop;
  if (offset < 0 || offset > $("games").clientHeight - 20) $("games").scrollTop = top;
}

function moveInList(event) {
  const anchors = [...$("games").querySelectorAll("a")];
  const at = anchors.indexOf(document.activeElement);
  const to = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: anchors.length - 1 }[event.key];
  if (to === undefined) return;
  event.preventDefault();
  if (!anchors[to]) return;
  history.replaceState(null, "", anchors[to].hash);
  follow();
  anchors[to].focus();
}

// The address

// The id comes from a link, which anyone may have written.
const quoted = (id) => (/^[\w.-]+$/.test(id) ? id : `'${id.replaceAll("'", "'\\''")}'`);

function sayMissing(id) {
  const commands = data.folders.map((folder) => `python -m bench replay ${folder} ${quoted(id)}`);
  $("commands").replaceChildren(...commands.map((command) => element("pre", "", command)));
}

// A board opens whole, unless one came to see why it was lost. A dialogue opens at its end.
function firstStep() {
  const [{ game }] = sides;
  if (!game.board) return moves.length;
  const isWhy = fields.outcome && isLoss(game.outcome);
  return isWhy ? stepOf(sides[0], game.fatal ?? game.turns.length) : 0;
}

// Returns whether the address is about the replays.
function follow() {
  const isLinked = location.hash.includes("=");
  // The address of a section says nothing of them, so its entry in the history has to.
  if (!isLinked && history.state === null) history.replaceState(query(fields), "");
  const wanted = isLinked ? location.hash.slice(1) : history.state;
  fields = Object.fromEntries(new URLSearchParams(wanted));
  const listed = data.games.filter(fits);
  const missing = [fields.game, fields.vs].find((id) => id && !games.has(id));
  const game = missing ? undefined : (games.get(fields.game) ?? listed[0]);
  listGames(listed);
  markInList(game);
  $("missing").hidden = !missing;
  $("viewer").hidden = !game;
  if (missing) sayMissing(missing);
  if (game) {
    show(game, fields.vs);
    goTo(fields.step ? parseInt(fields.step) || 0 : firstStep());
    if (sides[1]) $("swap").href = link({ game: sides[1].game.id, vs: game.id });
  }
  return isLinked;
}

function navigate(address) {
  history.pushState(null, "", address);
  follow();
}

function stepTo(wanted) {
  goTo(wanted);
  const [game, vs] = sides.map((each) => each.game.id);
  fields = { ...filters(), game, vs, step: `${step}` };
  history.replaceState(null, "", link(fields));
}

// Brings the game that the address names into view, or else its list.
function reveal() {
  const shown = [$("missing"), $("viewer")].find((node) => !node.hidden);
  const node = fields.game && shown ? shown : $("theatre");
  const { top } = node.getBoundingClientRect();
  if (top < 0 || top > innerHeight / 3) node.scrollIntoView();
}

function onScreen(node) {
  const { top, bottom } = node.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

// The controls

for (const name of FILTERS) {
  $(name).addEventListener("change", () => navigate(link({ [name]: $(name).value })));
}
$("games").addEventListener("keydown", moveInList);
$("back").addEventListener("click", () => stepTo(step - 1));
$("next").addEventListener("click", () => stepTo(step + 1));
$("step").addEventListener("input", () => stepTo($("step").valueAsNumber));
$("rival").addEventListener("change", () => {
  navigate(link({ game: sides[0].game.id, vs: $("rival").value }));
});
addEventListener("hashchange", () => follow() && reveal());
addEventListener("click", ({ target }) => {
  // A link to the address that is already shown changes no hash.
  if (location.hash.includes("=") && target.closest("a")?.hash === location.hash) reveal();
});
addEventListener("keydown", (event) => {
  const stride = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  // Elsewhere these keys scroll a wide table, or with Alt go back a page.
  if (!stride || event.altKey || event.ctrlKey || event.metaKey) return;
  const table = event.target.closest(".scroll");
  if ((table && onScreen(table)) || !onScreen($("viewer"))) return;
  event.preventDefault();
  stepTo(step + stride);
});

if (follow()) reveal();
