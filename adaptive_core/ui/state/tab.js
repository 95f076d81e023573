// The browser's half of tab.py. `data` is what the server last said.

const KEY = "adaptive-bayes-tab";
// A grid sends an edit 150 ms after its cell closes.
const EDIT_MILLISECONDS = 350;

const find = (id) => document.querySelector(`[data-testid="${id}"]`);
const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Resolves once the server has drawn the page from everything typed so far.
async function caughtUp(tab) {
  await pause(EDIT_MILLISECONDS);
  const ping = Date.now();
  tab.send("ping", ping);
  while (!(tab.data.ping >= ping) || find("stApp").dataset.testScriptState !== "notRunning") {
    await pause(30);
  }
}

// A download would otherwise overtake the edit that the same click ends.
async function downloadWhatIsShown(event, tab) {
  const button = event.target.closest('[data-testid="stDownloadButton"] button');
  const name = button?.closest('[class*="st-key-"]')?.className.match(/st-key-\S+/)[0];
  if (!name || !event.isTrusted) return;
  event.stopPropagation();
  if (button.ariaBusy) return;
  button.ariaBusy = "true";
  await caughtUp(tab);
  button.ariaBusy = null;
  const buttons = document.querySelectorAll(`.${CSS.escape(name)} button`);
  [...buttons].find((each) => each.checkVisibility())?.click();
}

// On a phone the menu is a sidebar, which covers the page that was chosen.
function closeMenu(event) {
  if (event.target.closest('[data-testid="stSidebarNavLink"]')) {
    setTimeout(() => find("stSidebarCollapseButton")?.querySelector("button").click());
  }
}

// Streamlit reconnects without running the page, which may by then show what the server has lost.
function runWhenReconnected(tab) {
  const app = find("stApp");
  new MutationObserver(() => {
    if (app.dataset.testConnectionState === "CONNECTED") tab.send("ping", Date.now());
  }).observe(app, { attributeFilter: ["data-test-connection-state"] });
}

export default function ({ data, setStateValue }) {
  if (!window.adaptiveBayesTab) {
    const tab = (window.adaptiveBayesTab = {});
    document.addEventListener("click", (event) => downloadWhatIsShown(event, tab), true);
    document.addEventListener("click", closeMenu, true);
    runWhenReconnected(tab);
  }
  const tab = Object.assign(window.adaptiveBayesTab, { data, send: setStateValue });
  if (data.key) {
    sessionStorage.setItem(KEY, data.key);
    if (data.reload) location.reload();
  } else if (tab.greeted !== data.greeting) {
    tab.greeted = data.greeting;
    setStateValue("held", { greeting: data.greeting, key: sessionStorage.getItem(KEY) });
  }
}
