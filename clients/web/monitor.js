// The monitor page. Names from the show only ever go into textContent.
import { Beatd } from "./beatd.js";
import { drawNear, drawWhole } from "./waveform.js";

const CUES_AHEAD_MS = 16000;
const CUES_SHOWN = 4;

const settings = new URLSearchParams(location.hash.slice(1));
const player = settings.get("player") ?? "main";
// The token is taken out of the address bar, which others can see.
if (settings.has("token")) sessionStorage.setItem("token", settings.get("token") ?? "");
settings.delete("token");
history.replaceState(null, "", String(settings) ? `#${settings}` : location.pathname);
const music = new Beatd({ token: sessionStorage.getItem("token") ?? "" });

/** @type {import("./waveform.js").Picture} */
const near = { peaks: [], peaksPerSecond: 1, beats: [], cues: [], loop: null };
/** @type {import("./waveform.js").Picture["cues"]} */
let allCues = [];
/** @type {import("./beatd.js").MusicEvent[]} */
let coming = [];
/** @type {number[]} */
let taps = [];
let shown = { segment: "", length_seconds: 0, waveform_id: "0" };
let pending = { state: "", until: 0 };
let message = { text: "", until: 0 };

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @param {string} id */
const canvas = (id) => /** @type {HTMLCanvasElement} */ (element(id));

/** @param {string} id @param {string} text */
function show(id, text, tone = "") {
  if (element(id).textContent !== text) element(id).textContent = text;
  element(id).dataset.tone = tone;
}

/** Gives a parent this many children. @param {string} id @param {number} count @param {() => HTMLElement} make */
function children(id, count, make) {
  const parent = element(id);
  while (parent.children.length > count) parent.lastElementChild?.remove();
  while (parent.children.length < count) parent.append(make());
  return /** @type {HTMLElement[]} */ (Array.from(parent.children));
}

/** @param {number} seconds */
function clock(seconds) {
  const tenths = Math.max(0, Math.floor(seconds * 10));
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

/** @param {string} name */
const quoted = (name) => (name.includes('"') ? `'${name}'` : `"${name}"`);

/** @param {string} words */
async function command(words) {
  try {
    return await music.send(`${words} --player ${quoted(player)}`);
  } catch (error) {
    message = { text: /** @type {Error} */ (error).message, until: performance.now() + 6000 };
    return null;
  }
}

/** @param {"states" | "stingers"} id @param {string[]} names @param {string} current */
function showButtons(id, names, current) {
  children(id, names.length, () => document.createElement("button")).forEach((button, index) => {
    const name = names[index];
    if (button.textContent !== name) button.textContent = name;
    button.ariaPressed = String(name === current);
    button.dataset.pending = String(name === pending.state && performance.now() < pending.until);
    button.onclick = async () => {
      const receipt = await command(`${id.slice(0, -1)} ${quoted(name)}`);
      if (receipt && id === "states") pending = { state: name, until: receipt.time_ms ?? 0 };
    };
  });
}

/** What changes slowly is asked for a few times a second, and at once when the music changes. */
async function refresh() {
  const position = music.position(player);
  if (!position) return;
  const [overview, around, upcoming] = await Promise.all([
    music.request("overview", { player, known_waveform: shown.waveform_id }),
    music.request("score", {
      player,
      from_seconds: position.seconds - 4,
      to_seconds: position.seconds + 10,
    }),
    music.upcoming(`cue/${player}/`, CUES_AHEAD_MS),
  ]);
  if (overview.waveform_id !== shown.waveform_id) {
    Object.assign(near, { peaks: overview.peaks, peaksPerSecond: overview.peaks_per_second });
  }
  shown = overview;
  coming = upcoming;
  const end = overview.length_seconds || Number.POSITIVE_INFINITY;
  near.beats = around?.beats ?? [];
  near.beats = near.beats.filter(({ seconds }) => seconds >= 0 && seconds <= end);
  near.cues = around?.cues ?? [];
  near.loop = overview.loop_end_seconds
    ? [overview.loop_start_seconds, overview.loop_end_seconds]
    : null;
  showButtons("states", overview.states, overview.state);
  showButtons("stingers", overview.stingers, "");
}

async function refreshWhole() {
  allCues =
    (await music.request("score", { player, from_seconds: 0, to_seconds: shown.length_seconds }))
      ?.cues ?? [];
}

/** @param {import("./beatd.js").Position | null} position */
function drawPosition(position) {
  const counted = position?.bpm ? position : null;
  const state = position?.state ?? "";
  show("segment", position?.segment || "beatd");
  show("state", state, state === "playing" ? "good" : "warn");
  show("bar", counted ? `${counted.bar}.${counted.beat_in_bar}` : "–");
  show("bpm", counted ? counted.heard_bpm.toFixed(1) : "–");
  show(
    "meter",
    counted
      ? `BPM · ${counted.meter}${counted.speed === 1 ? "" : ` · ×${counted.speed.toFixed(2)}`}`
      : "BPM",
  );
  show("clock", position ? clock(position.seconds) : "–");
  show(
    "remaining",
    position && shown.length_seconds ? `Time of ${clock(shown.length_seconds)}` : "Time",
  );
  children("lamps", counted?.beats_per_bar ?? 4, () => document.createElement("i")).forEach(
    (lamp, index) => {
      const lit = counted?.beat_in_bar === index + 1 && state === "playing";
      lamp.style.opacity = lit ? String(1 - 0.55 * counted.beat_phase) : "";
    },
  );
  for (const [id, pressed] of Object.entries({
    play: state === "playing",
    pause: state === "paused",
    stop: state === "stopped",
    loop: !!position && !!near.loop,
  })) {
    element(id).ariaPressed = String(pressed);
  }
  for (const button of element("controls").querySelectorAll("button"))
    button.disabled = !position || !music.mayCommand;
}

/** @param {number} now @param {boolean} live */
function drawCues(now, live) {
  const next = live ? coming.filter((cue) => cue.time_ms > now).slice(0, CUES_SHOWN) : [];
  const makeRow = () => {
    const row = document.createElement("li");
    row.append(document.createElement("span"), document.createElement("b"));
    return row;
  };
  children("cues", next.length, makeRow).forEach((row, index) => {
    const left = next[index].time_ms - now;
    row.children[0].textContent = next[index].name;
    row.children[1].textContent = (left / 1000).toFixed(1);
    row.style.setProperty("--part", `${Math.max(0, 100 - left / 80)}%`);
  });
}

/** @param {number} now @param {boolean} hasPlayer */
function drawHealth(now, hasPlayer) {
  const { health } = music;
  const live = health && health.connection !== "none" ? health : null;
  if (!live) show("link", health ? "no daemon" : "no bridge", "bad");
  else if (!hasPlayer) show("link", "no such player", "bad");
  else
    show(
      "link",
      live.connection === "following" ? "in sync" : "coasting",
      live.connection === "following" ? "good" : "warn",
    );
  show(
    "sync",
    live ? `±${(live.clock_uncertainty_ms + (music.uncertaintyMs ?? 0)).toFixed(1)} ms` : "–",
  );
  show("skew", live ? `${live.clock_skew_ppm.toFixed(0)} ppm` : "–");
  show("latency", live ? `${live.output_latency_ms.toFixed(1)} ms` : "–");
  show("dropouts", live ? String(live.dropouts) : "–", live?.dropouts ? "bad" : "");
  const viewOnly =
    live && !music.mayCommand ? "View only: open the address with the token to take control." : "";
  show("message", now < message.until ? message.text : viewOnly);
}

/** @type {Map<string, import("./beatd.js").MusicEvent>} The latest of each feature. */
const sound = new Map();

/** @param {number} now @param {boolean} playing */
function drawSound(now, playing) {
  /** @param {string} name @param {number} lastsMs */
  const heard = (name, lastsMs) => {
    const event = sound.get(name);
    return playing && event && now - event.time_ms < lastsMs ? event : null;
  };
  const bands = heard("bands", 300)?.values ?? [];
  children("bands", 8, () => document.createElement("i")).forEach((bar, index) => {
    bar.style.height = `${Math.max(0, 100 + (100 / 60) * 20 * Math.log10(bands[index] || 1e-6))}%`;
  });
  children("onsets", 3, () => document.createElement("i")).forEach((lamp, index) => {
    const onset = heard(`onset/${["low", "mid", "high"][index]}`, 150);
    lamp.style.opacity = String(onset ? 1 - (now - onset.time_ms) / 180 : 0.15);
  });
  const centroid = heard("timbre", 300)?.values[0];
  show("loudness", heard("loudness", 300)?.values[1].toFixed(1) ?? "–");
  show("timbre", centroid ? `${(centroid / 1000).toFixed(1)}k` : "–");
  show(
    "note",
    heard("note", 1000 * (sound.get("note")?.values[1] ?? 0) + 100)?.payload.label ?? "–",
  );
  show("chord", heard("chord", 60000)?.payload.label ?? "–");
  show("key", heard("key", 20000)?.payload.label ?? "–");
}

function drawFrame() {
  requestAnimationFrame(drawFrame);
  const now = performance.now();
  const position = music.position(player, now);
  const picture =
    position?.segment === shown.segment
      ? near
      : { ...near, peaks: [], beats: [], cues: [], loop: null };
  drawPosition(position);
  drawCues(now, !!position);
  drawSound(now, position?.state === "playing");
  drawHealth(now, !!position);
  drawNear(canvas("near"), picture, position?.seconds ?? 0);
  drawWhole(
    canvas("whole"),
    { ...picture, cues: allCues },
    position?.seconds ?? 0,
    position ? shown.length_seconds : 0,
  );
}

/** @param {Event} press */
async function tap(press) {
  const result = await music.judge(press.timeStamp, `beat/${player}/`).catch(() => null);
  if (!result) return show("verdict", "no beat to tap to");
  taps = [...taps.slice(-15), result.error_ms];
  const signed = (/** @type {number} */ ms) => `${ms < 0 ? "−" : "+"}${Math.abs(ms).toFixed(0)} ms`;
  const median = [...taps].sort((a, b) => a - b)[taps.length >> 1];
  show("error", signed(result.error_ms), { perfect: "good", good: "warn" }[result.window] ?? "bad");
  show("verdict", `${result.error_ms < 0 ? "early" : "late"}\nmedian ${signed(median)}`);
}

for (const id of ["play", "pause", "stop"]) element(id).onclick = () => command(id);
element("loop").onclick = () => command(near.loop ? "loop off" : "loop on");
element("tap").onpointerdown = tap;
addEventListener("keydown", (key) => key.key.toLowerCase() === "t" && !key.repeat && tap(key));
canvas("whole").ondblclick = ({ offsetX }) => {
  const position = music.position(player);
  const seconds = (offsetX / canvas("whole").clientWidth) * shown.length_seconds;
  command(
    `seek ${seconds.toFixed(3)}s${position?.bpm && position.state === "playing" ? " --at bar" : ""}`,
  );
};

// A refresh that fails has lost the bridge or the daemon, which the page shows anyway.
const quietly = (/** @type {() => Promise<void>} */ work) => () => work().catch(() => {});
const refreshAll = quietly(() => refresh().then(refreshWhole));
for (const kind of ["segment", "transport"]) music.on(`${kind}/${player}/`, refreshAll);
for (const name of ["loudness", "bands", "timbre", "onset", "note", "chord", "key"]) {
  music.on(`feature/${player}/${name}/`, (event) => sound.set(event.name, event));
}
setInterval(quietly(refresh), 250);
setInterval(quietly(refreshWhole), 1000);
drawFrame();
