// The address holds the view, as in #kc=circle&measure=hints, so that it can be kept and shared.
// Controls with data-setting are its settings, which stay as links are followed.

const controls = [...document.querySelectorAll("[data-setting]")];
const address = () => new URLSearchParams(location.hash.slice(1));
const linkTo = (kind, name) => `#${kind}=${encodeURIComponent(name)}`;

// Listeners get the address, and whether the reader moved there or only changed a setting.
// One that has scrolled to the right place returns true.
const addressListeners = [];

function showAddress(moved) {
  const view = address();
  for (const control of controls) {
    const value = view.get(control.dataset.setting) ?? "";
    if (["checkbox", "radio"].includes(control.type)) control.checked = control.value === value;
    else if (control.value !== value) control.value = value;
  }
  const scrolled = addressListeners.map(listener => listener(view, moved)).includes(true);
  for (const [name, value] of moved && !scrolled ? view : []) {
    if (!value) document.getElementById(name)?.scrollIntoView();
  }
}

function changeSetting(name, value) {
  const view = address();
  if (value) view.set(name, value);
  else view.delete(name);
  history.replaceState(null, "", `#${view}`);
  showAddress(false);
}

function followLink(event) {
  const href = event.target.closest("a[href^='#']")?.getAttribute("href");
  if (!href || event.ctrlKey || event.metaKey || event.shiftKey) return;
  const settings = [...address()].filter(([name]) => controls.some(c => c.dataset.setting === name));
  const target = settings.length ? `${href}&${new URLSearchParams(settings)}` : href;
  if (target === location.hash) showAddress(true);
  if (target === href) return;
  event.preventDefault();
  location.hash = target;
}

function listContents() {
  const headings = [...document.querySelectorAll("main h2")];
  document.querySelector("nav").append(...headings.map((heading, at) => {
    heading.id ||= `part-${at + 1}`;
    return element("a", {href: `#${heading.id}`}, heading.dataset.short ?? heading.textContent);
  }));
}

function followAddress() {
  listContents();
  for (const control of controls) {
    control.addEventListener("input", () => changeSetting(
      control.dataset.setting, control.type === "checkbox" && !control.checked ? "" : control.value));
  }
  document.addEventListener("click", followLink);
  addEventListener("hashchange", () => showAddress(true));
  showAddress(true);
}
