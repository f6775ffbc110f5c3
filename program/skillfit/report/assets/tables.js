// Tables that sort, filter and download. Their rows come as HTML too, for readers without scripts.

// tables.css hides the rows after these until the reader asks for them.
const FOLDED_ROWS = 12;
// In em. On a phone, each row of a wider table becomes a block of labelled values.
const PHONE_WIDTH = 24;

function cellText(row, column) {
  if (column.decimals === null) return row[column.name];
  const ends = (column.high ? [column.name, column.high] : [column.name]).map(name => row[name]);
  if (ends.includes(null)) return "";
  if (column.name.endsWith("p_value") && ends[0] === 0) return "< 0.0001";
  return ends.map(end => formatNumber(end, column)).join(" to ");
}

// As in the CSV files, text that a spreadsheet would run as a formula gets an apostrophe.
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  const runs = /^('*\s*[=+\-@]|'*[\t\r])/.test(value) && !/^[-+]?\d+(\.\d+)?$/.test(value);
  return `"${runs ? "'" : ""}${value.replaceAll('"', '""')}"`;
}

class Table {
  // `layout` is what the table macro embeds. `host` is empty, or holds the macro's HTML.
  constructor(host, layout, rows) {
    Object.assign(this, {host, layout, rows, matching: rows, order: null, marked: null});
    this.body = host.querySelector("tbody") ?? element("tbody");
    this.search = element("input", {
      type: "search", placeholder: "Filter rows", "aria-label": "Filter rows", input: () => this.update(),
    });
    this.menus = layout.facets.map(name => this.menu(name));
    this.status = element("span", {role: "status"});
    this.more = element("button", {click: () => this.fold(!host.classList.contains("folded"))});
    const head = element("thead", {}, element("tr", {}, layout.columns.map(c => this.heading(c))));
    const table = element("table", {style: `--width: ${layout.width}`}, head, this.body);
    const download = element("button", {click: () => this.download()}, "Download CSV");
    host.replaceChildren(
      element("div", {class: "controls"}, rows.length > FOLDED_ROWS && [this.search, ...this.menus]),
      element("div", {class: "scroll"}, table),
      element("div", {class: "under note"}, this.status, this.more, download),
    );
    // From here on, links are led to their rows by `reveal`.
    for (const row of this.body.rows) row.removeAttribute("id");
    if (this.body.rows.length) this.label();
    else this.draw();
    host.classList.toggle("wide", layout.width > PHONE_WIDTH);
    this.fold(true);
  }

  style(column) {
    return column.name === this.layout.key ? `${column.style} key` : column.style;
  }

  heading(column) {
    const click = () => {
      const sign = cell.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of cell.parentNode.cells) other.removeAttribute("aria-sort");
      cell.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      this.order = [column.name, sign];
      this.update();
    };
    const button = element("button", {click}, column.title);
    const cell = element("th", {scope: "col", class: this.style(column)}, button);
    return cell;
  }

  menu(name) {
    const {title} = this.layout.columns.find(column => column.name === name);
    const values = [...groupBy(this.rows, name).keys()].map(String).filter(Boolean).sort(collator.compare);
    return element("select", {name, "aria-label": title, input: () => this.update()},
      element("option", {value: ""}, `${title}: all`),
      values.map(value => element("option", {value}, value)));
  }

  update() {
    const matches = matcher(this.search.value);
    const texts = this.layout.columns.filter(column => column.decimals === null);
    const found = this.rows.filter(row =>
      this.menus.every(menu => !menu.value || String(row[menu.name]) === menu.value)
      && matches(texts.map(column => row[column.name]).join("\n")));
    this.matching = this.order ? sortedBy(found, ...this.order) : found;
    this.draw();
    this.fold(this.host.classList.contains("folded"));
  }

  draw() {
    const {columns, link, most, scope} = this.layout;
    const cell = (row, column) => {
      const text = cellText(row, column);
      const linked = text && link.includes(column.name);
      return element("td", {class: this.style(column)},
        linked ? element("a", {href: linkTo(scope + column.name, text)}, text) : text);
    };
    this.body.replaceChildren(...this.matching.slice(0, most).map(row => element("tr",
      row === this.marked ? {class: "marked", tabindex: -1} : {}, columns.map(c => cell(row, c)))));
    this.label();
  }

  label() {
    const titles = this.layout.columns.map(column => column.title);
    this.body.querySelectorAll("td").forEach((cell, at) => cell.setAttribute("data-label", titles[at % titles.length]));
  }

  fold(folded) {
    const drawn = this.body.rows.length, matching = this.matching.length, all = this.rows.length;
    this.host.classList.toggle("folded", folded);
    this.more.hidden = drawn <= FOLDED_ROWS;
    this.more.textContent = folded ? `Show ${counted(drawn, "row")}` : "Show fewer";
    this.status.textContent = [
      matching < all && `Matching: ${formatNumber(matching)} of ${counted(all, "row")}.`,
      drawn < matching && `The first ${formatNumber(drawn)} of ${counted(matching, "row")} are listed; `
        + "sorting, filtering and the download reach them all.",
    ].filter(Boolean).join(" ");
  }

  // Go to the row with this name. Where it is not listed, search for it.
  reveal(name) {
    for (const menu of this.menus) menu.value = "";
    this.marked = this.rows.find(row => cellText(row, this.keyColumn) === name);
    for (const typed of ["", name]) {
      this.search.value = typed;
      this.update();
      if (this.body.querySelector(".marked")) break;
    }
    this.fold(false);
    this.host.closest("details")?.setAttribute("open", "");
    const row = this.body.querySelector(".marked") ?? this.host;
    row.scrollIntoView({block: "center"});
    row.focus({preventScroll: true});
  }

  get keyColumn() {
    return this.layout.columns.find(column => column.name === this.layout.key);
  }

  download() {
    const names = this.layout.columns.flatMap(({name, high}) => high ? [name, high] : [name]);
    const lines = [names, ...this.matching.map(row => names.map(name => row[name]))];
    const text = lines.map(line => `${line.map(csvCell).join(",")}\n`).join("");
    const href = URL.createObjectURL(new Blob([text], {type: "text/csv"}));
    element("a", {href, download: `${this.layout.name}.csv`}).click();
  }
}

function newTable(layout, rows) {
  const defaults = {link: [], facets: [], scope: "", most: 2000, width: 7 * layout.columns.length, key: layout.columns[0].name};
  return new Table(element("div", {class: "table"}), {...defaults, ...layout}, rows);
}

const tables = [...document.querySelectorAll("[data-table]")].map(host => {
  const layout = JSON.parse(host.dataset.table);
  return new Table(host, layout, unpack(layout.rows));
});

addressListeners.push((view, moved) => {
  // A page with views of its own shows the name there.
  if (!moved || document.querySelector(".view")) return;
  const nameFor = ({layout}) => layout.anchor && view.get(layout.scope + layout.anchor);
  const holds = table => table.rows.some(row => row[table.layout.anchor] === nameFor(table));
  const named = tables.filter(nameFor), table = named.find(holds) ?? named[0];
  table?.reveal(nameFor(table));
});
