// Text from the experiment enters the page only as text nodes, never as markup.
const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// dir="auto" goes by the first letter, and so misreads Arabic that starts with a Latin name.
function direction(text) {
  const rightToLeft = text.match(/[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/gu);
  return rightToLeft && 4 * rightToLeft.length >= (text.match(/\p{L}/gu)?.length ?? 0) ? "rtl" : "ltr";
}
for (const cell of document.querySelectorAll(".prose")) cell.dir = direction(cell.textContent);

// Long names of variants wrap between their parameters.
for (const name of document.querySelectorAll("td bdi")) {
  name.replaceChildren(...name.textContent.split(/(?<=,)/).flatMap((part) => [part, element("wbr", {})]));
}

for (const button of document.querySelectorAll("[data-file]")) {
  button.onclick = () => {
    const name = button.dataset.file;
    const text = data.exports[name] ?? new XMLSerializer().serializeToString(button.closest(".figure").querySelector("svg"));
    const link = element("a", { download: name, href: URL.createObjectURL(new Blob([text])) });
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  };
}

// A heading sorts one way, then the other, then restores the config's order. Cells without a number stay last.
const collator = new Intl.Collator(undefined, { numeric: true });
for (const table of document.querySelectorAll(".sortable")) {
  const rows = [...table.tBodies[0].rows];
  const headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, i) => {
    const numeric = heading.classList.contains("n");
    const turns = numeric ? ["descending", "ascending", null] : ["ascending", "descending", null];
    heading.onclick = () => {
      const order = turns[(turns.indexOf(heading.ariaSort) + 1) % turns.length];
      for (const other of headings) other.ariaSort = other === heading ? order : null;
      const sign = order === "ascending" ? 1 : -1;
      const compare = numeric
        ? ({ dataset: a }, { dataset: b }) => ("value" in b) - ("value" in a) || sign * (a.value - b.value) || 0
        : (a, b) => sign * collator.compare(a.textContent, b.textContent);
      table.tBodies[0].append(...(order ? rows.toSorted((a, b) => compare(a.cells[i], b.cells[i])) : rows));
    };
  });
}

// Words stay whole, so that joined scripts keep their shapes. Scripts without spaces go by characters.
const unspaced = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const token = new RegExp(String.raw`(?:(?![${unspaced}])[\p{L}\p{N}\p{M}\u200c\u200d])+|\S\p{M}*`, "gu");

// unmatched returns the tokens of text that are outside a longest subsequence in common with other.
function unmatched(text, other) {
  const a = [...text.matchAll(token)], b = other.match(token) ?? [];
  const width = b.length + 1, common = new Uint16Array((a.length + 1) * width);
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1, at = i * width + j; j >= 0; j--, at--) {
      common[at] = a[i][0] === b[j] ? common[at + width + 1] + 1 : Math.max(common[at + width], common[at + 1]);
    }
  }
  const left = [];
  for (let i = 0, j = 0; i < a.length; ) {
    if (a[i][0] === b[j]) [i, j] = [i + 1, j + 1];
    else if (j < b.length && common[i * width + j + 1] > common[(i + 1) * width + j]) j++;
    else left.push(a[i++]);
  }
  return left;
}

function marked(text, other) {
  const nodes = [];
  let end = 0;
  for (const { 0: word, index } of unmatched(text, other)) {
    const gap = text.slice(end, index);
    if (nodes.length && !gap.trim()) nodes.at(-1).textContent += gap + word;
    else nodes.push(gap, element("mark", {}, word));
    end = index + word.length;
  }
  return [...nodes, text.slice(end)];
}

function browser() {
  const pageSize = 20, slots = 4;
  const fold = (text) => text.normalize("NFC").toLowerCase();
  const pickers = Array.from({ length: slots }, () => element("select", {}));
  let set, shown, found, start;

  const others = (system) => {
    const first = system === shown[0] ? shown[1] : shown[0];
    return { reference: set.reference, first: set.translations[first] }[byId("against").value];
  };

  function chooseSet() {
    set = data.sets[byId("set").selectedIndex];
    pickers.forEach((picker, slot) => {
      picker.replaceChildren(new Option("none", -1), ...set.systems.map((name, i) => new Option(name, i)));
      picker.value = set.start[slot] ?? -1;
      picker.parentNode.style.display = slot < set.systems.length ? "" : "none";
    });
    search();
  }

  function search() {
    shown = pickers.map((picker) => Number(picker.value)).filter((i) => i >= 0);
    const outputs = shown.map((i) => set.translations[i]);
    const texts = [set.source, set.reference, ...outputs].filter(Boolean);
    const query = fold(byId("search").value.trim());
    const only = {
      all: () => true,
      differ: (i) => outputs.some((output) => output[i] !== outputs[0][i]),
      copies: (i) => outputs.some((output) => output[i] && output[i] === set.source?.[i]),
    }[byId("only").value];
    found = [...set.lines.keys()].filter((i) => only(i) && (!query || query === `#${set.lines[i]}` || texts.some((text) => fold(text[i]).includes(query))));
    if (byId("order").value === "most") {
      const distance = (i) => shown.reduce((sum, s) => sum + unmatched(set.translations[s][i], (others(s) ?? set.reference)[i]).length, 0);
      const distances = new Map(found.map((i) => [i, distance(i)]));
      found.sort((a, b) => distances.get(b) - distances.get(a));
    }
    show(0);
  }

  function line(i) {
    const block = (span, name, lang, text, other) => {
      const p = element("p", { lang, dir: direction(text) }, ...(other === undefined ? [text] : marked(text, other)));
      return element("div", { style: `--span: ${span}` }, element("small", {}, element("bdi", {}, name)), p);
    };
    const given = [["Source", set.languages[0], set.source?.[i]], ["Reference", set.languages[1], set.reference[i]]].filter((side) => side[2] !== undefined);
    const across = Math.max(shown.length, 1);
    return element("div", { className: "line", style: `--columns: ${given.length * across}` }, element("a", {}, `#${set.lines[i]}`),
      ...given.map((side) => block(across, ...side)),
      ...shown.map((s) => block(given.length, set.systems[s], set.languages[1], set.translations[s][i], others(s)?.[i])));
  }

  // The browser paints the matches, so they can cross the marks.
  function highlight() {
    const query = fold(byId("search").value.trim()), ranges = [];
    for (const p of query ? byId("lines").querySelectorAll("p") : []) {
      const nodes = [...p.childNodes].map((node) => node.firstChild ?? node), text = fold(p.textContent);
      const place = (offset) => {
        const node = nodes.find((node) => offset <= node.length || ((offset -= node.length), false));
        return [node, offset];
      };
      for (let at = text.indexOf(query); at >= 0 && text.length === p.textContent.length; at = text.indexOf(query, at + query.length)) {
        ranges.push(new Range());
        ranges.at(-1).setStart(...place(at));
        ranges.at(-1).setEnd(...place(at + query.length));
      }
    }
    CSS.highlights?.set("found", new Highlight(...ranges));
  }

  function show(from) {
    start = from;
    const page = found.slice(start, start + pageSize);
    byId("lines").replaceChildren(...page.map(line));
    byId("found").textContent = `${page.length ? `${start + 1}–${start + page.length} of ${found.length} lines.` : "No line matches."} ${set.note}`;
    byId("previous").disabled = start === 0;
    byId("next").disabled = start + pageSize >= found.length;
    highlight();
  }

  byId("set").append(...data.sets.map(({ name }) => new Option(name)));
  byId("systems").append(...pickers.map((picker, i) => element("label", {}, `System ${i + 1}`, picker)));
  byId("set").oninput = chooseSet;
  for (const control of [...pickers, ...["search", "only", "against", "order"].map(byId)]) control.oninput = search;
  byId("previous").onclick = () => show(start - pageSize);
  byId("next").onclick = () => show(start + pageSize);
  chooseSet();
}
if (data.sets) browser();
