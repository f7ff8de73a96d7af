// Searching, sorting and paging of long tables. Cells are only ever set as text.
const PAGE = 25;
const words = new Intl.Collator(undefined, { numeric: true });

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// Numbers come before words, and missing values last, in either direction.
function compare(a, b, direction) {
  const rank = (text) => (text === "–" || text === "" ? 2 : Number.isNaN(Number(text)) ? 1 : 0);
  return rank(a) - rank(b) || direction * (rank(a) ? words.compare(a, b) : a - b);
}

function enliven(figure, rows) {
  const headers = [...figure.querySelectorAll("th")];
  const search = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search" });
  const count = element("output", {});
  const previous = element("button", { onclick: () => show(start - PAGE) }, "Previous");
  const next = element("button", { onclick: () => show(start + PAGE) }, "Next");
  const text = new Map(rows.map((row) => [row, row.join("\n").toLowerCase()]));
  let start = 0;

  function cell(value, column) {
    const className = headers[column].className || (value.length > 24 ? "long" : "");
    return element("td", { className }, value);
  }

  function show(from) {
    const terms = search.value.toLowerCase().split(/\s+/);
    const found = rows.filter((row) => terms.every((term) => text.get(row).includes(term)));
    const page = found.slice((start = from), from + PAGE);
    figure.querySelector("tbody").replaceChildren(...page.map((row) => element("tr", {}, ...row.map(cell))));
    count.value = found.length ? `${from + 1}–${from + page.length} of ${found.length}` : "No rows match";
    previous.disabled = from === 0;
    next.disabled = from + PAGE >= found.length;
  }

  headers.forEach((header, column) => {
    function sort() {
      const direction = header.ariaSort === "ascending" ? -1 : 1;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.ariaSort = direction > 0 ? "ascending" : "descending";
      rows.sort((a, b) => compare(a[column], b[column], direction));
      show(0);
    }
    header.replaceChildren(element("button", { onclick: sort }, header.textContent));
  });
  search.oninput = () => show(0);
  figure.querySelector("figcaption").after(element("div", { className: "controls" }, search, count, previous, next));
  show(0);
}

for (const data of document.querySelectorAll("figure > script")) {
  enliven(data.parentElement, JSON.parse(data.textContent));
}

// Not every browser opens a folded section when a link points into it.
function reveal(hash) {
  const target = document.getElementById(decodeURIComponent(hash.slice(1)));
  const folded = target?.closest("details:not([open])");
  if (folded) {
    folded.open = true;
    target.scrollIntoView();
  }
}
addEventListener("click", (event) => reveal(event.target.closest("a")?.hash ?? ""));
reveal(location.hash);
