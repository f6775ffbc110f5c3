// The afm page: the overall curve, a card for each KC, and each KC's own view.

const FIRST_CARDS = 24;
const LONG_NAME = 80;
const MEASURES = {
  hints: {name: "hints", title: "Hints a step (mean)", decimals: 2},
  duration: {name: "duration", title: "Step duration (median, in seconds)", decimals: 1},
};

const byId = id => document.getElementById(id);
const tableNamed = name => tables.find(table => table.layout.name === name);
const main = document.querySelector("main"), kcView = byId("kc-view"), pageTitle = document.title;
const curves = JSON.parse(byId("overall").dataset.curves);
const pointsByKc = groupBy(unpack(curves.points), "kc");
const groupNames = curves.points.group.texts.filter(Boolean);
const kcs = tableNamed("kcs").rows, items = tableNamed("items");

const ORDERS = new Map(Object.entries({
  name: ["kc", 1], steps: ["observations", -1], errors: ["error_rate", -1],
  slope: [Object.keys(kcs[0]).find(column => column.includes("slope")), 1],
}));

// The curve of a KC, or of all KCs under a blank name. Groups have error rates only.
function chartOf(name, view) {
  const wanted = MEASURES[view.get("measure")];
  const measure = wanted && wanted.name in curves.points ? wanted : ERROR_RATE;
  const apart = view.has("groups") && measure === ERROR_RATE && groupNames.length > 0;
  return {
    ...curves, measure, names: groupNames,
    points: (pointsByKc.get(name) ?? []).filter(point => Boolean(point.group) === apart),
    by: apart ? "group" : null,
    last: Number(view.get("first")) || undefined,
    showThin: view.has("thin"),
    top: name && measure === ERROR_RATE ? 1 : null,
  };
}

function chosenKcs(view) {
  const matches = matcher(view.get("find") ?? ""), order = ORDERS.get(view.get("sort"));
  const chosen = kcs.filter(kc => matches(kc.kc)
    && ["advice", "category"].every(column => !view.has(column) || kc[column] === view.get(column)));
  return order ? sortedBy(chosen, ...order) : chosen;
}

function cardOf(kc, view) {
  return element("a", {class: "card", href: linkTo("kc", kc.kc)},
    element("div", {class: "heading"},
      element("b", {title: kc.kc, class: kc.kc.length > LONG_NAME ? "long" : ""}, kc.kc),
      element("span", {class: "note"}, counted(kc.observations, "step"))),
    element("div", {class: "tags"},
      kc.advice && element("span", {class: "tag warn"}, `Advice: ${kc.advice}`),
      element("span", {class: "tag"}, kc.category)),
    smallCurve(chartOf(kc.kc, view)));
}

let drawnSettings = null;

function showOverview(view) {
  const settings = JSON.stringify(controls.map(control => view.get(control.dataset.setting)));
  if (settings === drawnSettings) return;
  drawnSettings = settings;
  const overall = chartOf("", view), chosen = chosenKcs(view);
  const shown = view.has("show") ? chosen : chosen.slice(0, FIRST_CARDS);
  byId("overall").replaceChildren(...largeCurve(overall));
  byId("card-legend").replaceChildren(legendOf(overall), element("p", {class: "note"},
    `${overall.measure.title} by opportunity. Hollow points have fewer than `
    + `${counted(curves.minStudents, "student")}. Grey tags are DataShop's categories.`));
  byId("cards").replaceChildren(...shown.map(kc => cardOf(kc, view)));
  byId("card-count").textContent = chosen.length
    ? `${formatNumber(shown.length)} of ${counted(chosen.length, chosen.length < kcs.length ? "matching KC" : "KC")}`
    : "No KC matches.";
  byId("all-cards").hidden = chosen.length <= FIRST_CARDS;
}

// A KC's row of each model's table, turned on its side, with each interval after its estimate.
function estimatesOf(name) {
  const models = tables.filter(table => table.layout.name === "kc_estimates"), lines = new Map();
  // The last model has the most columns, so it sets their order.
  for (const [at, {layout, rows}] of [...models.entries()].reverse()) {
    const row = rows.find(({kc}) => kc === name);
    let cell;
    for (const column of layout.columns.slice(1)) {
      const text = cellText(row, column);
      if (column.high) {
        if (text) cell?.append(" ", element("span", {class: "note"}, `(${text})`));
        continue;
      }
      if (!lines.has(column.title)) lines.set(column.title, models.map(() => element("td")));
      cell = lines.get(column.title)[at];
      cell.append(text);
    }
  }
  const heading = ({host}) => element("th", {scope: "col"}, host.parentNode.dataset.model);
  const filled = [...lines].filter(([, cells]) => cells.some(cell => cell.textContent));
  return element("table", {class: "facts"},
    element("thead", {}, element("tr", {}, element("th"), models.map(heading))),
    element("tbody", {}, filled.map(([title, cells]) => element("tr", {}, element("th", {scope: "row"}, title), cells))));
}

function showItems(name, marked) {
  const columns = items.layout.columns.filter(column => column.name !== "kc");
  const table = newTable({name: "items", columns, width: items.layout.width}, items.rows.filter(item => item.kc === name));
  byId("kc-items").replaceChildren(table.rows.length
    ? table.host : element("p", {}, "No item on this page is listed under this KC."));
  table.fold(false);
  if (marked) table.reveal(marked);
}

function findingsOn(name) {
  const names = link => new URLSearchParams(link.hash.slice(1)).get("kc") === name;
  const naming = [...main.querySelectorAll(".findings li")].filter(line => [...line.querySelectorAll("a")].some(names));
  return naming.map(line => line.cloneNode(true));
}

function showKc(kc, view) {
  const chosen = chosenKcs(view), at = chosen.indexOf(kc);
  const neighbour = (other, text) => other && element("a", {href: linkTo("kc", other.kc)}, text);
  kcView.querySelector("h1").textContent = kc.kc;
  byId("neighbours").replaceChildren(...(at < 0 ? [] : [
    neighbour(chosen[at - 1], "Previous"),
    element("span", {class: "note"}, `${formatNumber(at + 1)} of ${formatNumber(chosen.length)}`),
    neighbour(chosen[at + 1], "Next"),
  ].filter(Boolean)));
  byId("kc-verdict").replaceChildren(
    element("p", {class: "note"}, `${counted(kc.observations, "step")}, with ${formatNumber(kc.error_rate, ERROR_RATE)} errors.`),
    element("ul", {class: "findings"},
    findingsOn(kc.kc),
    kc.advice && element("li", {}, `The advice is "${kc.advice}": ${kc.advice_reason}.`),
    element("li", {}, `DataShop's category is "${kc.category}": ${kc.reason}.`)));
  byId("kc-estimates").replaceChildren(estimatesOf(kc.kc));
  scrollTo(0, 0);
  kcView.querySelector("h1").focus({preventScroll: true});
  if (items) showItems(kc.kc, view.get("item"));
}

byId("group-curves")?.append(...largeCurve(chartOf("", new URLSearchParams("groups"))));

// Where the reader left the overview, to come back to.
const left = {hash: null, top: 0, focus: null};

addressListeners.push((view, moved) => {
  const name = view.get("kc") ?? items?.rows.find(({item}) => item === view.get("item"))?.kc;
  const kc = kcs.find(row => row.kc === name);
  const returned = main.hidden && !kc && location.hash === left.hash;
  if (kc && !main.hidden) Object.assign(left, {top: scrollY, focus: document.activeElement});
  main.hidden = Boolean(kc);
  kcView.hidden = !kc;
  document.title = kc ? `${kc.kc} - ${pageTitle}` : pageTitle;
  if (kc) {
    byId("kc-curve").replaceChildren(...largeCurve(chartOf(kc.kc, view)));
    if (moved) showKc(kc, view);
  } else if (view.has("kc")) {
    location.replace(`#kcs&find=${encodeURIComponent(name)}`);
  } else {
    left.hash = location.hash;
    showOverview(view);
    if (moved && view.has("item")) items?.reveal(view.get("item"));
  }
  if (returned) {
    scrollTo(0, left.top);
    left.focus.focus({preventScroll: true});
  }
  return returned;
});
