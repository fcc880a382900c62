import { request, status, veil } from "./page.js";

async function start() {
  const response = await request("state").catch(() => null);
  if (response?.ok) {
    const state = await response.json();
    document.body.dataset.page = state.page;
    const page = await import(state.page === "pick" ? "./pick.js" : "./live.js");
    page.run(state);
  } else if (response?.status === 401) {
    status("Locked", "This link lacks the right token.", "fault");
    veil("Run “skytrack link” on the aircraft, and open the link or scan the code.");
    document.querySelectorAll("button, select").forEach((control) => (control.disabled = true));
  } else {
    status("No link", "Trying again.", "fault");
    setTimeout(start, 1000);
  }
}

start();
