// Making elements and reading embedded data. Users' text only ever becomes text nodes.

const SVG_TAGS = new Set(["svg", "path"]);

function element(tag, attributes = {}, ...children) {
  const made = SVG_TAGS.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else made.setAttribute(name, value);
  }
  made.append(...children.flat().filter(child => child || child === 0));
  return made;
}

// The rows of what page_data.packed made.
function unpack(columns) {
  const rows = [];
  for (const [name, column] of Object.entries(columns)) {
    const values = column.codes ? column.codes.map(code => column.texts[code]) : column;
    values.forEach((value, at) => { (rows[at] ??= {})[name] = value; });
  }
  return rows;
}

function groupBy(rows, column) {
  const groups = new Map();
  for (const row of rows) {
    if (!groups.has(row[column])) groups.set(row[column], []);
    groups.get(row[column]).push(row);
  }
  return groups;
}

const numberFormats = [0, 1, 2, 3, 4].map(digits => new Intl.NumberFormat("en-US", {
  minimumFractionDigits: digits, maximumFractionDigits: digits,
}));

function formatNumber(value, {decimals = 0, percent = false} = {}) {
  return numberFormats[decimals].format(percent ? 100 * value : value) + (percent ? "%" : "");
}

function counted(count, noun, plural = `${noun}s`) {
  return `${formatNumber(count)} ${count === 1 ? noun : plural}`;
}

// Whether a text holds every word that was typed.
function matcher(typed) {
  const words = typed.toLowerCase().split(/\s+/);
  return text => words.every(word => text.toLowerCase().includes(word));
}

const collator = new Intl.Collator("en", {numeric: true});

// Blanks come last in both directions.
function sortedBy(rows, column, sign) {
  const blank = row => row[column] === null || row[column] === "";
  const order = (a, b) => typeof a === "string" ? collator.compare(a, b) : a - b;
  return [...rows].sort((a, b) => blank(a) - blank(b) || sign * order(a[column], b[column]));
}
