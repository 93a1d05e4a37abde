// beatd for web games and overlays, through `beatbridge --web`.
// Every time given or taken here is on the clock of performance.now().

/**
 * @typedef {object} Position
 * @property {"stopped" | "playing" | "paused"} state
 * @property {string} segment
 * @property {number} seconds
 * @property {number} beat_index From 0.
 * @property {number} bar From 1.
 * @property {number} beat_in_bar From 1.
 * @property {number} beats_per_bar
 * @property {number} beat_phase From 0 on the beat, towards 1.
 * @property {number} elapsed_seconds
 * @property {number} elapsed_beats
 * @property {number} loop_index
 * @property {number} bpm 0 if there is no tempo.
 * @property {number} heard_bpm
 * @property {string} meter
 * @property {number} speed
 */

/**
 * @typedef {object} MusicEvent
 * @property {string} kind
 * @property {string} topic
 * @property {string} player
 * @property {string} name
 * @property {Record<string, string>} payload
 * @property {number[]} values Of a feature.
 * @property {string} id The same in every message about this event.
 * @property {number} index
 * @property {number} duration_seconds
 * @property {number} time_ms When it is heard.
 * @property {boolean} late
 * @property {boolean} unconfirmed
 * @property {"none" | "retimed" | "held" | "cancelled"} revision
 * @property {Position} position
 */

/**
 * @typedef {object} Health
 * @property {"none" | "following" | "coasting"} connection Of the bridge to the daemon.
 * @property {number} clock_uncertainty_ms
 * @property {number} clock_skew_ppm
 * @property {number} output_latency_ms
 * @property {number} dropouts
 */

/**
 * @typedef {object} SubscribeOptions
 * @property {string} [lead] Such as "350ms" or "2beats".
 * @property {(event: MusicEvent) => void} [onRevision] An announced event has moved or is off.
 */

/** @typedef {{target: MusicEvent, error_ms: number, window: string, hit: boolean}} Judgement */
/** @typedef {{command_id: number, time_ms: number | null, warnings: string[]}} Receipt */
/** @typedef {{time_ms: number, position: Position, beats_per_second: number}} CoursePoint */

/** A message older than this has been held up, and the moment for it has passed. */
const STALE_MS = 500;
const SILENCE_MS = 5000;

export class Beatd {
  /** Whether the bridge takes commands from this page. */
  mayCommand = false;
  /** @type {Health | null} Null while there is no bridge. */
  health = null;

  #url;
  #token;
  #closed = false;
  #nextId = 0;
  #heardAt = 0;
  #timer;
  /** @type {WebSocket | null} */
  #socket = null;
  /** @type {{offset: number, trip: number}[]} */
  #probes = [];
  /** @type {Map<string, CoursePoint[]>} */
  #courses = new Map([["main", []]]);
  /** @type {Map<number, {resolve: (result: any) => void, reject: (error: Error) => void}>} */
  #waiting = new Map();
  /** @type {Map<string, {topic: string, callback: (event: MusicEvent) => void, options: SubscribeOptions, announced: Map<string, MusicEvent>}>} */
  #subscriptions = new Map();

  /**
   * Connects, syncs clocks and reconnects by itself.
   * @param {{url?: string, token?: string}} [options] By default, the bridge that served this module.
   */
  constructor({ url = new URL("ws", import.meta.url).href, token = "" } = {}) {
    this.#url = url.replace(/^http/, "ws");
    this.#token = token;
    this.#timer = setInterval(() => this.#keepUp(), 1000);
    this.#connect();
  }

  /** How far this page's idea of the bridge's clock can be out; null with no bridge. */
  get uncertaintyMs() {
    return this.#probes.length ? this.#bestProbe().trip / 2 : null;
  }

  /**
   * @param {string} topic Such as "beat/main/" or "cue/main/sword/".
   * @param {(event: MusicEvent) => void} callback
   * @param {SubscribeOptions} [options]
   * @returns {() => void} Ends the subscription.
   */
  on(topic, callback, options = {}) {
    const name = String(this.#nextId++);
    const full = options.lead ? `lead/${options.lead}/${topic}` : topic;
    this.#subscriptions.set(name, { topic: full, callback, options, announced: new Map() });
    this.#tell("subscribe", { name, topic: full });
    return () => {
      this.#subscriptions.delete(name);
      this.#tell("unsubscribe", { name });
    };
  }

  /**
   * What is heard now, with no round trip. Null while there is no daemon.
   * @returns {Position | null}
   */
  position(player = "main", time = performance.now()) {
    if (!this.#courses.has(player)) {
      this.#courses.set(player, []);
      this.#tell("follow", { player });
    }
    const points = this.#courses.get(player) ?? [];
    const point = points.filter((each) => each.time_ms <= time).pop() ?? points[0];
    if (!point || time - point.time_ms > SILENCE_MS) return null;
    const { position } = point;
    const elapsed = position.state === "playing" ? (time - point.time_ms) / 1000 : 0;
    const beats = Math.min(elapsed * point.beats_per_second, 0.9999 - position.beat_phase);
    return {
      ...position,
      seconds: position.seconds + elapsed * position.speed,
      elapsed_seconds: position.elapsed_seconds + elapsed * position.speed,
      beat_phase: Math.max(0, position.beat_phase + beats),
      elapsed_beats: position.elapsed_beats + beats,
    };
  }

  /**
   * @param {number} time Of the input, such as a DOM event's timeStamp.
   * @param {Record<string, number>} [windows] Names and their widths in milliseconds.
   * @returns {Promise<Judgement | null>}
   */
  async judge(time, topic = "beat/main/", windows = {}) {
    const result = await this.request("judge", { time_ms: time + this.#offset(), topic, windows });
    return result && { ...result, target: this.#localise(result.target) };
  }

  /**
   * @param {string} topic
   * @param {number} windowMs Up to 20,000.
   * @returns {Promise<MusicEvent[]>}
   */
  async upcoming(topic, windowMs) {
    /** @type {MusicEvent[]} */
    const events = await this.request("upcoming", { topic, window_ms: windowMs });
    return events.map((event) => this.#localise(event));
  }

  /**
   * @param {string} command In beatctl's words, such as "state combat --at bar".
   * @returns {Promise<Receipt>}
   */
  async send(command) {
    const receipt = await this.request("command", { command });
    return receipt.time_ms === null ? receipt : this.#localise(receipt);
  }

  /**
   * Any request of the protocol. Times in it and in its result are on the bridge's clock.
   * @param {string} type
   * @param {object} [fields]
   * @returns {Promise<any>}
   */
  request(type, fields = {}) {
    return new Promise((resolve, reject) => {
      const socket = this.#socket;
      if (!socket) throw new Error(`no bridge answers at ${this.#url}`);
      const id = this.#nextId++;
      const send = () => socket.send(JSON.stringify({ ...fields, type, id }));
      this.#waiting.set(id, { resolve, reject });
      if (socket.readyState === WebSocket.CONNECTING) socket.addEventListener("open", send);
      else send();
    });
  }

  close() {
    this.#closed = true;
    clearInterval(this.#timer);
    this.#drop();
  }

  /** @param {string} type @param {object} fields */
  #tell(type, fields) {
    if (!this.#probes.length) return; // It is told once the clocks are in step.
    this.request(type, fields).catch((error) => this.#socket && console.error("beatd:", error));
  }

  #connect() {
    const socket = new WebSocket(this.#url);
    this.#socket = socket;
    this.#heardAt = performance.now();
    socket.onmessage = ({ data }) => this.#receive(JSON.parse(data));
    socket.onclose = () => this.#drop();
    socket.onopen = () => this.#begin().catch(() => {});
  }

  async #begin() {
    const authorized = this.request("authorize", { token: this.#token });
    await Promise.all([
      authorized.then((may) => {
        this.mayCommand = may;
      }),
      this.#probe(),
    ]);
    for (const player of this.#courses.keys()) this.#tell("follow", { player });
    for (const [name, { topic }] of this.#subscriptions) this.#tell("subscribe", { name, topic });
    for (let count = 0; count < 8; count++) await this.#probe();
  }

  #drop() {
    if (this.#socket) {
      this.#socket.onclose = this.#socket.onmessage = null;
      this.#socket.close();
    }
    this.#socket = this.health = null;
    this.#probes = [];
    for (const player of this.#courses.keys()) this.#courses.set(player, []);
    for (const { reject } of this.#waiting.values())
      reject(new Error(`no bridge answers at ${this.#url}`));
    this.#waiting.clear();
    for (const { announced, options } of this.#subscriptions.values()) {
      this.#forgetHeard(announced);
      for (const event of announced.values())
        options.onRevision?.({ ...event, revision: "cancelled" });
      announced.clear();
    }
  }

  #keepUp() {
    if (this.#socket && performance.now() - this.#heardAt > SILENCE_MS) this.#drop();
    if (!this.#socket && !this.#closed) this.#connect();
    else if (this.#probes.length) this.#probe().catch(() => {});
  }

  async #probe() {
    const sent = performance.now();
    const theirs = await this.request("time");
    const trip = performance.now() - sent;
    this.#probes = [...this.#probes.slice(-15), { offset: theirs - sent - trip / 2, trip }];
  }

  #bestProbe() {
    return this.#probes.reduce((best, probe) => (probe.trip < best.trip ? probe : best));
  }

  #offset() {
    return this.#probes.length ? this.#bestProbe().offset : 0;
  }

  /**
   * @template {{time_ms: number}} T
   * @param {T} value
   * @returns {T}
   */
  #localise(value) {
    return { ...value, time_ms: value.time_ms - this.#offset() };
  }

  /** @param {Map<string, MusicEvent>} announced */
  #forgetHeard(announced) {
    for (const [id, event] of announced) {
      if (event.revision !== "held" && event.time_ms < performance.now()) announced.delete(id);
    }
  }

  /** @param {any} message */
  #receive(message) {
    this.#heardAt = performance.now();
    if (message.type === "course") {
      this.health = message.health;
      this.#courses.set(
        message.player,
        message.points.map((/** @type {CoursePoint} */ point) => this.#localise(point)),
      );
    } else if (message.type === "event") {
      this.#deliver(
        message.subscription,
        this.#localise(message.event),
        message.sent_ms - this.#offset(),
      );
    } else {
      const waiting = this.#waiting.get(message.id);
      this.#waiting.delete(message.id);
      if ("error" in message) waiting?.reject(new Error(message.error));
      else waiting?.resolve(message.result);
    }
  }

  /** @param {string} name @param {MusicEvent} event @param {number} sentAt */
  #deliver(name, event, sentAt) {
    const subscription = this.#subscriptions.get(name);
    const stale = performance.now() - Math.max(sentAt, event.time_ms) > STALE_MS;
    if (
      !subscription ||
      (stale &&
        ["beat", "bar", "grid", "cue", "feature"].includes(event.kind) &&
        event.revision === "none")
    )
      return;
    this.#forgetHeard(subscription.announced);
    if (event.revision === "cancelled") subscription.announced.delete(event.id);
    else subscription.announced.set(event.id, event);
    if (event.revision === "none") subscription.callback(event);
    else subscription.options.onRevision?.(event);
  }
}
