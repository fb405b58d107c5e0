"use strict";

// A round in three acts: the line-up, its deciding replays, and only then the result.
const FINAL_SCORE_MS = 5000;
const ACTS = ["line-up", "replays", "result"];
const show = { queue: [], timer: null, loading: false };

function showAct(act) {
  for (const id of ACTS) document.getElementById(id).hidden = id !== act;
  document.getElementById(act).focus({ preventScroll: true });
}

async function nextReplay() {
  if (show.loading) return;
  clearTimeout(show.timer);
  const screen = document.getElementById("screen");
  const decider = show.queue.shift();
  if (!decider) {
    screen.replaceChildren();
    return showAct("result");
  }
  show.loading = true;
  const page = await fetchPage(decider.value).catch(() => null);
  show.loading = false;
  showAct("replays");
  const caption = document.getElementById("now-showing");
  if (!page) {
    // Going on by itself would give the result away.
    caption.textContent = "The replay could not be loaded. Skip it, or reload the page.";
    return screen.replaceChildren();
  }
  caption.textContent = decider.textContent;
  const speed = screen.querySelector('[name="speed"]')?.value ?? "2";
  const viewer = page.querySelector("rymd-viewer");
  viewer.toggleAttribute("embedded");
  viewer.querySelector('[data-action="link"]').href = decider.value;
  viewer.addEventListener("ended", () => {
    clearTimeout(show.timer);
    // A presenter who has stepped back to explain something is not hurried on.
    show.timer = setTimeout(() => viewer.dataset.beat === "result" && nextReplay(), FINAL_SCORE_MS);
  });
  screen.replaceChildren(viewer);
  viewer.speed.value = speed;
  viewer.play();
}

function startReplays() {
  show.queue = [...document.querySelectorAll(".decider")];
  nextReplay();
}

const BUTTONS = {
  start: startReplays,
  skip: nextReplay,
  reveal: () => showAct("result"),
  "fill-screen": () =>
    document.fullscreenElement
      ? document.exitFullscreen()
      : document.documentElement.requestFullscreen?.(),
};
document.addEventListener("click", ({ target }) => BUTTONS[target.closest("button")?.id]?.());

// A round that ends while the room is watching plays at once.
if (!document.getElementById("reveal")) {
  const waiting = new AbortController();
  const startIfOver = () => {
    if (!document.getElementById("reveal")) return;
    waiting.abort();
    startReplays();
  };
  document.addEventListener("updated", startIfOver, { signal: waiting.signal });
}
