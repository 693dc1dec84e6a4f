"use strict";

const byId = (id) => document.getElementById(id);
const count = (n) => n.toLocaleString("en");

function add(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

// matcher returns a test for lower-case text that holds every word typed into a field.
function matcher(field) {
  const words = field.value.toLowerCase().split(/\s+/);
  return (text) => words.every((word) => text.includes(word));
}

const cards = Array.from(byId("findings").children, (card) => ({ card, text: card.textContent.toLowerCase() }));
const findingsIn = (card) => 1 + Number(card.dataset.also);
const total = cards.reduce((sum, { card }) => sum + findingsIn(card), 0);

function filterFindings() {
  const matches = matcher(byId("text"));
  const status = byId("status").value;
  const priority = byId("priority"); // "any", then from the highest rank down to 0
  const least = priority.value ? priority.length - 1 - priority.selectedIndex : -1;
  let shown = 0;
  for (const { card, text } of cards) {
    card.hidden = !(matches(text) && Number(card.dataset.rank) >= least && (!status || card.dataset.status === status));
    if (!card.hidden) shown += findingsIn(card);
  }
  byId("shown").value = `${count(shown)} of ${count(total)} shown`;
}

// The map holds one page of rows at a time, however many files there are.
const pageSize = 100;
const coverage = JSON.parse(byId("coverage").textContent);
const marks = [["·", "not seen"], ["□", "an earlier version"], ["◧", "a part"], ["◆", "as a change"], ["■", "whole"]];
let first = 0;

function drawMap(from) {
  const matches = matcher(byId("path"));
  const files = coverage.files.filter((file) => matches(file.path.toLowerCase()));
  const end = Math.min(from + pageSize, files.length);
  const body = byId("map").tBodies[0];
  first = from;
  body.replaceChildren();
  for (const file of files.slice(first, end)) {
    const row = add(body, "tr");
    add(row, "th", file.path).scope = "row";
    add(row, "td", file.open ?? "");
    coverage.angles.forEach((angle, i) => {
      const [mark, meaning] = marks[file.cells[i]];
      add(row, "td", mark, "seen" + file.cells[i]).title = `${angle}: ${meaning}`;
    });
  }
  byId("page").value = files.length ? `${count(first + 1)}–${count(end)} of ${count(files.length)}` : "No file";
  byId("previous").disabled = first === 0;
  byId("next").disabled = end === files.length;
}

const head = add(byId("map").tHead, "tr");
add(head, "th", "File");
add(head, "th", "Open findings");
for (const angle of coverage.angles) add(add(head, "th"), "span", angle);
for (let i = marks.length - 1; i >= 0; i--) add(byId("legend"), "span", marks[i].join(" "), "seen" + i);

for (const id of ["text", "priority", "status"]) byId(id).addEventListener("input", filterFindings);
byId("path").addEventListener("input", () => drawMap(0));
byId("previous").addEventListener("click", () => drawMap(first - pageSize));
byId("next").addEventListener("click", () => drawMap(first + pageSize));
filterFindings();
drawMap(0);
