// The page on a recording: scrub, choose a subject, and start tracking from there.

import { $, request, status, toast, veil, write } from "./page.js";
import { Stage } from "./stage.js";

export function run({ name, frames }) {
  let scene = null;
  let loading = false;
  const stage = new Stage(({ box, candidate }) => {
    box ??= scene.candidates.find(({ id }) => id === candidate)?.box;
    if (box) show({ ...scene, lock: { box } });
    else toast("Nothing is detected there. Drag a box round the subject.");
  });

  function show(newest) {
    scene = newest;
    const others = scene?.candidates.filter(({ box }) => box !== scene.lock?.box);
    stage.show(scene && { ...scene, candidates: others });
    $("go").disabled = !scene?.lock;
    write($("go"), scene?.lock ? `Track from frame ${scene.frame}` : "Tap a subject, or drag a box");
  }

  async function get(path) {
    const response = await request(path, { signal: null });
    if (!response.ok) throw new Error(await response.text());
    return response;
  }

  // One frame at a time, and then whichever the slider has reached meanwhile.
  async function load() {
    const frame = $("scrub").valueAsNumber;
    write($("position"), `${frame} of ${frames}`);
    if (loading) return;
    loading = true;
    show(null);
    try {
      const still = $("still");
      const picture = await (await get(`frames/${frame}/picture`)).blob();
      URL.revokeObjectURL(still.src);
      still.src = URL.createObjectURL(picture);
      await still.decode();
      if (frame === $("scrub").valueAsNumber) show(await (await get(`frames/${frame}/scene`)).json());
      veil("");
    } catch (error) {
      veil(error.message);
    }
    loading = false;
    if (frame !== $("scrub").valueAsNumber) load();
  }

  $("go").onclick = async () => {
    const body = JSON.stringify({ type: "select", frame: scene.frame, box: scene.lock.box });
    const response = await request("selection", { method: "POST", body }).catch(() => null);
    if (!response?.ok) return toast(response ? await response.text() : "skytrack has ended.");
    status("Tracking", "See the terminal. You can close this page.", "following");
    $("go").disabled = $("scrub").disabled = true;
  };
  Object.assign($("scrub"), { max: frames - 1, oninput: load });
  status("Pick", name, "holding");
  load();
}
