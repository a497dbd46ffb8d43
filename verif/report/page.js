"use strict";

const EXCERPT_RADIUS = 5;
const all = (selector, parent = document) => [...parent.querySelectorAll(selector)];

function storesTo(step, cell) {
  const address = Number(cell.dataset.address);
  return step.dataset.stores.split(" ").filter(Boolean).some((store) => {
    const [start, size] = store.split("+").map(Number);
    return start < address + Number(cell.dataset.size) && address < start + size;
  });
}

function showExcerpt(excerpt, step) {
  const line = document.getElementById(step.dataset.line);
  const lines = line ? [...line.parentNode.children] : [];
  const first = Math.max(0, lines.indexOf(line) - EXCERPT_RADIUS);
  const copies = lines.slice(first, first + 2 * EXCERPT_RADIUS + 1).map((original) => {
    const copy = original.cloneNode(true);
    copy.removeAttribute("id");
    copy.classList.toggle("current", original === line);
    return copy;
  });
  excerpt.querySelector("p").textContent = step.querySelector("[title]").title;
  excerpt.querySelector(".code").replaceChildren(...copies);
}

function setUpStepper(stepper) {
  const card = stepper.closest(".result");
  const steps = all(".step", stepper);
  const [list, slider, position, excerpt] = [".steps", "input", "output", ".excerpt"].map((s) => stepper.querySelector(s));
  const buttons = all("button", stepper);
  let current = 0;

  function show(index) {
    if (!steps[index]) return;
    steps[current].classList.remove("current");
    slider.value = current = index;
    const step = steps[index];
    step.classList.add("current");
    list.scrollTop = step.offsetTop - (list.clientHeight - step.offsetHeight) / 2;
    position.value = `step ${step.cells[0].textContent} of ${position.dataset.total}`;
    for (const button of buttons) button.disabled = !steps[index + Number(button.dataset.move)];
    for (const cell of all("[data-address]", card)) cell.classList.toggle("stored", storesTo(step, cell));
    showExcerpt(excerpt, step);
  }
  const lastStoreTo = (cell) => steps.findLastIndex((step) => storesTo(step, cell));

  for (const button of buttons) button.onclick = () => show(current + Number(button.dataset.move));
  for (const cell of all("[data-address]", card)) cell.onclick = () => show(lastStoreTo(cell));
  steps.forEach((step, index) => (step.onclick = () => show(index)));
  slider.oninput = () => show(Number(slider.value));
  list.onkeydown = (event) => {
    const index = { ArrowUp: current - 1, ArrowDown: current + 1, Home: 0, End: steps.length - 1 }[event.key];
    if (index === undefined) return;
    event.preventDefault();
    show(index);
  };

  // Start at the store that went wrong, or else at the end.
  const wrong = card.querySelector(".actual.wrong[data-address]");
  const culprit = wrong ? lastStoreTo(wrong) : -1;
  show(culprit < 0 ? steps.length - 1 : culprit);
}

const shade = document.getElementById("shade");
shade.onchange = () => {
  for (const line of all("#sources [data-by]")) {
    line.classList.toggle("reached", !shade.value || line.dataset.by.split(" ").includes(shade.value));
  }
};

for (const link of all('a[href^="#f"]')) {
  link.onclick = () => {
    document.getElementById(link.hash.slice(1))?.closest("details").setAttribute("open", "");
    shade.value = link.dataset.result ?? "";
    shade.onchange();
  };
}

document.getElementById("filter").oninput = (event) => {
  const wanted = event.target.value.toLowerCase();
  all("#results tbody tr").forEach((row, number) => {
    row.hidden = !row.textContent.toLowerCase().includes(wanted);
    document.getElementById(`r${number}`)?.toggleAttribute("hidden", row.hidden);
  });
};

all(".stepper").forEach(setUpStepper);
