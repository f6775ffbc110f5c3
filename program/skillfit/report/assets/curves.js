// Learning curves. Shapes are drawn in a square of SIDE units that stretches to its box, and
// labels are HTML, so text keeps its size in any window and on paper.
//
// A chart is {points, measure, models, minStudents, showThin, by, top, last}. A point with fewer than
// minStudents students is thin. `by` names a column with a curve for each value. `top` fixes the
// upright axis, and nothing is drawn after the opportunity `last`.

const SIDE = 1000;
const MOST_DOTS = 80;
const SERIES_STYLES = 6;
const ERROR_RATE = {
  name: "error_rate", title: "Error rate", decimals: 1, percent: true, low: "error_low", high: "error_high",
};

// Thin points are cut off. A curve that has no others keeps those with half of its most students.
function visiblePoints(chart) {
  const measured = chart.points.filter(point => point[chart.measure.name] !== null);
  const shown = chart.showThin ? measured : seriesOf(chart, measured).flatMap(([, points]) => {
    const most = largest(points, point => point.students);
    return points.filter(point => point.students >= (most < chart.minStudents ? most / 2 : chart.minStudents));
  });
  const early = points => points.filter(point => !(point.opportunity > chart.last));
  return {shown: early(shown), cut: early(measured).length - early(shown).length, more: early(shown).length < shown.length};
}

// Stretches of consecutive opportunities. No line crosses from one to the next.
function runsOf(points) {
  const runs = [];
  points.forEach((point, at) => {
    if (point.opportunity !== points[at - 1]?.opportunity + 1) runs.push([]);
    runs.at(-1).push(point);
  });
  return runs;
}

// A step of 1, 2 or 5 times a power of ten, of which at most `most` cover `span`.
function roundStep(span, most) {
  const power = 10 ** Math.floor(Math.log10(span / most));
  return [1, 2, 5, 10].map(factor => factor * power).find(step => step * most >= span - 1e-9);
}

const largest = (points, value) => points.reduce((most, point) => Math.max(most, value(point)), 0);
const modelsOf = chart => chart.measure !== ERROR_RATE ? [] : chart.models.slice(chart.by ? -1 : 0);
const seriesOf = (chart, points) => chart.by ? [...groupBy(points, chart.by)] : [["Observed", points]];

function seriesStyle(chart, name) {
  chart.names ??= [...groupBy(chart.points, chart.by).keys()];
  const at = chart.names.indexOf(name);
  return chart.by ? `series-${at % SERIES_STYLES} ${at < SERIES_STYLES ? "" : "again"}` : "ink";
}

function scalesOf(chart, shown) {
  const last = largest(shown, point => point.opportunity);
  const first = last - largest(chart.points, point => last - point.opportunity);
  const columns = [chart.measure.high ?? chart.measure.name, ...modelsOf(chart).map(m => m.column)];
  const highest = chart.top ?? (largest(shown, p => Math.max(...columns.map(name => p[name]))) || 1);
  const step = roundStep(highest, 5), top = Math.ceil(highest / step - 1e-9) * step;
  return {
    first, last, step, top,
    x: opportunity => +(SIDE * (opportunity - first + 0.5) / (last - first + 1)).toFixed(2),
    y: value => +(SIDE * (1 - value / top)).toFixed(2),
  };
}

const path = (style, pieces) => pieces.length > 0 && element("path", {class: style, d: pieces.join("")});
const canvas = (...shapes) => element("svg",
  {viewBox: `0 0 ${SIDE} ${SIDE}`, preserveAspectRatio: "none", "aria-hidden": true}, ...shapes);

function drawShapes(chart, shown, {x, y, step, top}, crowded) {
  const {measure, minStudents} = chart;
  const place = (point, column, shift = 0) => `${x(point.opportunity + shift)} ${y(point[column])}`;
  // A lone point has no neighbour to draw to, so it becomes a short dash.
  const along = (run, column) => run.length > 1
    ? run.map(point => place(point, column)) : [-0.15, 0.15].map(by => place(run[0], column, by));
  const lines = (runs, column) => runs.map(run => `M${along(run, column).join("L")}`);
  const dots = points => points.map(point => `M${place(point, measure.name)}h0`);
  const joined = points => runsOf(points).filter(run => run.length > 1);
  const shapes = seriesOf(chart, shown).flatMap(([name, points]) => {
    const style = seriesStyle(chart, name), size = crowded ? "small" : "";
    const solid = points.filter(point => point.students >= minStudents);
    const thin = points.filter(point => point.students < minStudents);
    const band = run => `M${[...along(run, measure.low), ...along(run, measure.high).reverse()].join("L")}Z`;
    return [
      measure.low && path(`band ${style}`, runsOf(solid).map(band)),
      path(`thin ring ${size} ${style}`, dots(thin)),
      path(`thin hole ${size}`, dots(thin)),
      path(`line ${size} ${style}`, lines(joined(solid), measure.name)),
      path(`dots ${size} ${style}`, dots(solid)),
      ...modelsOf(chart).flatMap(({column}, at) => [solid, thin].map(some => path(
        `predicted ${chart.by ? style : `model-${at}`} ${some === thin ? "faint" : ""}`,
        lines(runsOf(some), column)))),
    ];
  });
  const levels = Array.from({length: Math.round(top / step) + 1}, (_, at) => at * step);
  return [canvas(path("rule", levels.map(level => `M0 ${y(level)}H${SIDE}`)), shapes), levels];
}

function drawPlot(chart, shown, small) {
  const scales = scalesOf(chart, shown), {first, last, x, y} = scales;
  const [shapes, levels] = drawShapes(chart, shown, scales, last - first > MOST_DOTS / (small ? 3 : 1));
  const format = {percent: chart.measure.percent, decimals: 0};
  if (!format.percent) format.decimals = Math.min(4, Math.max(0, -Math.floor(Math.log10(scales.step))));
  const labels = (small ? [0, levels.at(-1)] : levels).map(level => element("span",
    {class: "y", style: `top: ${100 * y(level) / SIDE}%`}, formatNumber(level, format)));
  const stride = Math.max(1, roundStep(last - first + 1, last < 1000 ? 8 : 4)), ticks = new Set([first]);
  for (let tick = stride; tick <= last && !small; tick += stride) {
    if (tick - first > stride / 2) ticks.add(tick);
  }
  if (small) ticks.add(last);
  const axis = element("div", {class: "axis"}, [...ticks].map(tick =>
    element("span", {style: `left: ${100 * x(tick) / SIDE}%`}, formatNumber(tick))));
  return {plot: element("div", {class: "plot"}, shapes, labels), axis, scales};
}

function smallCurve(chart) {
  const {shown} = visiblePoints(chart);
  if (!shown.length) return element("div", {class: "chart small empty note"}, "No points");
  const {plot, axis} = drawPlot(chart, shown, true);
  return element("div", {class: "chart small", "aria-hidden": true}, plot, axis);
}

// A bar for each series, side by side.
function drawStudents(chart, shown, {x, first, last}) {
  const series = seriesOf(chart, shown), most = largest(shown, point => point.students);
  const width = (last - first > MOST_DOTS ? 1 : 0.8) / series.length;
  const bars = series.map(([name, points], at) => path(`bars ${seriesStyle(chart, name)}`, points.map(point => {
    const left = point.opportunity + width * (at - series.length / 2);
    return `M${x(left)} ${SIDE}V${(SIDE * (1 - point.students / most)).toFixed(1)}H${x(left + width)}V${SIDE}Z`;
  })));
  return element("div", {class: "plot students"}, canvas(bars),
    element("span", {class: "y", style: "top: 0"}, formatNumber(most)));
}

function pointColumns(chart) {
  const {measure} = chart;
  const columns = [
    {name: "opportunity", title: "Opportunity", decimals: 0},
    {name: "students", title: "Students", decimals: 0},
    {...measure, high: null},
    measure.low && {...measure, name: measure.low, title: "95% interval", style: "number interval"},
    ...modelsOf(chart).map(({name, column}) => ({...measure, name: column, title: name, high: null})),
  ];
  const series = chart.by ? [{name: chart.by, title: "Curve", decimals: null, style: "text"}] : [];
  return [...series, ...columns.filter(Boolean).map(column => ({style: "number", ...column}))];
}

// The values of one opportunity, for the pointer and for the arrow keys.
function addReadout(chart, plot, byOpportunity, {x}) {
  const opportunities = [...byOpportunity.keys()].sort((a, b) => a - b);
  const columns = pointColumns(chart).filter(({name}) => name !== "opportunity" && name !== chart.by);
  const cursor = element("div", {class: "cursor", hidden: ""});
  const readout = element("div", {class: "readout", role: "status"});
  let current = 0;
  const show = at => {
    current = Math.min(Math.max(at, 0), opportunities.length - 1);
    const opportunity = opportunities[current], left = 100 * x(opportunity) / SIDE;
    cursor.hidden = false;
    cursor.style.left = `${left}%`;
    readout.classList.toggle("left", left > 50);
    readout.replaceChildren(element("b", {}, `Opportunity ${formatNumber(opportunity)}`),
      ...byOpportunity.get(opportunity).flatMap(point => [
        element("b", {}, chart.by && point[chart.by]),
        ...columns.flatMap(c => [element("span", {}, c.title), element("span", {}, cellText(point, c))]),
      ]));
  };
  const hide = () => { cursor.hidden = true; readout.replaceChildren(); };
  const pointed = event => {
    const box = plot.getBoundingClientRect(), place = SIDE * (event.clientX - box.left) / box.width;
    const distances = opportunities.map(opportunity => Math.abs(x(opportunity) - place));
    show(distances.reduce((best, distance, at) => distance < distances[best] ? at : best, 0));
  };
  const pressed = event => {
    const move = {ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity}[event.key];
    if (!move) return;
    event.preventDefault();
    show(current + move);
  };
  const listeners = {
    pointermove: pointed, pointerdown: pointed, pointerleave: hide,
    focus: () => show(current), keydown: pressed, blur: hide,
  };
  for (const [type, listener] of Object.entries(listeners)) plot.addEventListener(type, listener);
  plot.tabIndex = 0;
  plot.setAttribute("role", "group");
  plot.setAttribute("aria-label", `${chart.measure.title} by opportunity. The arrow keys read its values.`);
  plot.append(cursor, readout);
}

function legendOf(chart) {
  const entry = (name, ...shapes) => element("li", {}, canvas(shapes), name);
  const across = [`M0 ${SIDE / 2}H${SIDE}`], dot = [`M${SIDE / 2} ${SIDE / 2}h0`];
  const observed = seriesOf(chart, chart.points).map(([name]) => {
    const style = seriesStyle(chart, name);
    return entry(name, chart.measure.low && path(`band ${style}`, [`M0 0H${SIDE}V${SIDE}H0Z`]),
      path(`line ${style}`, across), path(`dots ${style}`, dot),
      chart.by && path(`predicted ${style}`, across));
  });
  const models = chart.by ? [] : modelsOf(chart);
  return element("ul", {class: "legend"}, observed,
    models.map(({name}, at) => entry(name, path(`predicted model-${at}`, across))));
}

function captionOf(chart, {shown, cut, more}) {
  const few = `fewer than ${counted(chart.minStudents, "student")}`, [model] = modelsOf(chart);
  const hollow = shown.filter(point => point.students < chart.minStudents).length;
  return [
    chart.measure.low && hollow < shown.length && "The band is a 95% interval.",
    chart.by && model && `The heavy lines are the predictions of ${model.name}.`,
    more && `The curve goes on after opportunity ${chart.last}.`,
    hollow && `Hollow points are thin: they have ${few}.`,
    cut && `Not drawn: ${hollow ? counted(cut, "thinner point") : `${counted(cut, "thin point")}, with ${few}`}.`,
  ].filter(Boolean).join(" ");
}

function largeCurve(chart) {
  const visible = visiblePoints(chart), {shown} = visible;
  if (!shown.length) return [element("p", {class: "note"}, "There are no points to draw.")];
  const {plot, axis, scales} = drawPlot(chart, shown, false), byOpportunity = groupBy(shown, "opportunity");
  addReadout(chart, plot, byOpportunity, scales);
  const values = element("details", {}, element("summary", {}, "Values"));
  values.addEventListener("toggle", () => values.append(
    newTable({name: "curve", columns: pointColumns(chart)}, shown).host), {once: true});
  const label = (text, style = "") => element("div", {class: `label ${style}`}, text);
  return [
    legendOf(chart),
    element("div", {class: "chart"}, label(chart.measure.title), plot,
      label("Students"), drawStudents(chart, shown, scales), axis, label("Opportunity", "centred")),
    element("p", {class: "note"}, captionOf(chart, visible)),
    values,
  ];
}

for (const figure of document.querySelectorAll("[data-curve]")) {
  const data = JSON.parse(figure.dataset.curve);
  const chart = {...data, points: unpack(data.points), measure: ERROR_RATE, top: 1};
  const drawing = element("div", {}, largeCurve(chart));
  const input = ({target}) => drawing.replaceChildren(...largeCurve({...chart, showThin: target.checked}));
  const toggle = element("label", {}, element("input", {type: "checkbox", input}), "Show thin points");
  figure.append(element("h4", {}, data.title),
    element("div", {class: "controls"}, visiblePoints(chart).cut > 0 && toggle), drawing);
}
