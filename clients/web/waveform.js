// Draws the two waveforms of the monitor.

/**
 * @typedef {object} Picture
 * @property {number[]} peaks
 * @property {number} peaksPerSecond
 * @property {{seconds: number, bar: number, beat_in_bar: number}[]} beats
 * @property {{name: string, seconds: number, duration_seconds: number}[]} cues
 * @property {[number, number] | null} loop
 */

const style = getComputedStyle(document.documentElement);
/** @param {string} name */
const colour = (name) => style.getPropertyValue(`--${name}`);

/** A canvas that shows the song from one time to another. */
class View {
  /** @param {HTMLCanvasElement} canvas @param {number} from @param {number} to */
  constructor(canvas, from, to) {
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    const [width, height] = [this.width, this.height].map((size) =>
      Math.round(size * devicePixelRatio),
    );
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    this.pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.pen.clearRect(0, 0, this.width, this.height);
    this.from = from;
    this.scale = this.width / (to - from);
    this.em = Number.parseFloat(style.fontSize);
    this.pen.font = `600 ${this.em * 1.1}px system-ui, sans-serif`;
  }

  /** @param {number} seconds */
  x(seconds) {
    return (seconds - this.from) * this.scale;
  }

  /** @param {string} name @param {number} alpha */
  ink(name, alpha) {
    this.pen.fillStyle = colour(name);
    this.pen.globalAlpha = alpha;
  }

  /** @param {number} seconds @param {number} thickness */
  line(seconds, thickness) {
    this.pen.fillRect(this.x(seconds) - thickness / 2, 0, thickness, this.height);
  }

  /** Columns keep to fixed peaks, so that the outline does not shimmer as it scrolls.
   * @param {Picture} picture @param {number} playhead @param {number} margin */
  wave({ peaks, peaksPerSecond }, playhead, margin) {
    if (!peaks.length) return;
    const loudest = peaks.reduce((most, peak) => Math.max(most, peak), 32);
    const step = Math.max(1, Math.ceil((2 * peaksPerSecond) / this.scale));
    const width = (step / peaksPerSecond) * this.scale;
    const first = Math.max(0, Math.floor((this.from * peaksPerSecond) / step) * step);
    for (const played of [true, false]) {
      this.pen.beginPath();
      for (
        let index = first;
        index < peaks.length && this.x(index / peaksPerSecond) < this.width;
        index += step
      ) {
        if (index / peaksPerSecond < playhead !== played) continue;
        const height = Math.max(
          1,
          (Math.max(...peaks.slice(index, index + step)) / loudest) * (this.height - 2 * margin),
        );
        this.pen.rect(
          this.x(index / peaksPerSecond),
          (this.height - height) / 2,
          width + 0.5,
          height,
        );
      }
      this.ink("beat", played ? 0.35 : 0.85);
      this.pen.fill();
    }
  }

  /** @param {Picture} picture */
  loop({ loop }) {
    if (!loop) return;
    this.ink("good", 0.1);
    this.pen.fillRect(this.x(loop[0]), 0, (loop[1] - loop[0]) * this.scale, this.height);
    this.ink("good", 1);
    for (const edge of loop) this.line(edge, 4);
  }

  /** @param {Picture} picture */
  grid({ beats }) {
    for (const { seconds, bar, beat_in_bar } of beats) {
      const downbeat = beat_in_bar === 1;
      this.ink(downbeat ? "bar" : "dim", downbeat ? 0.9 : 0.35);
      this.line(seconds, downbeat ? 2 : 1);
      if (downbeat) this.pen.fillText(String(bar), this.x(seconds) + 6, this.em * 1.2);
    }
  }

  /** @param {Picture} picture @param {boolean} labelled */
  cues({ cues }, labelled) {
    let freeFrom = Number.NEGATIVE_INFINITY;
    for (const { name, seconds, duration_seconds } of cues) {
      this.ink("cue", 0.14);
      this.pen.fillRect(this.x(seconds), 0, duration_seconds * this.scale, this.height);
      this.ink("cue", 1);
      this.line(seconds, labelled ? 3 : 2);
      if (!labelled || this.x(seconds) < freeFrom) continue;
      const label = name.slice(0, 32);
      const width = this.pen.measureText(label).width + this.em;
      this.pen.fillRect(this.x(seconds), this.height - this.em * 1.6, width, this.em * 1.6);
      this.ink("ground", 1);
      this.pen.fillText(label, this.x(seconds) + this.em / 2, this.height - this.em * 0.42);
      freeFrom = this.x(seconds) + width;
    }
  }

  /** @param {number} seconds */
  playhead(seconds) {
    this.ink("text", 1);
    this.line(seconds, 4);
  }
}

/** The seconds around the playhead.
 * @param {HTMLCanvasElement} canvas @param {Picture} picture @param {number} seconds */
export function drawNear(canvas, picture, seconds) {
  const span = canvas.clientWidth < 600 ? 5 : 10;
  const view = new View(canvas, seconds - span / 4, seconds + (span * 3) / 4);
  view.loop(picture);
  view.wave(picture, seconds, view.em * 1.6);
  view.grid(picture);
  view.cues(picture, true);
  view.playhead(seconds);
}

/** @param {HTMLCanvasElement} canvas @param {Picture} picture @param {number} seconds @param {number} length */
export function drawWhole(canvas, picture, seconds, length) {
  const view = new View(canvas, 0, length || 1);
  if (!length) return;
  view.loop(picture);
  view.wave(picture, seconds, 2);
  view.cues(picture, false);
  view.playhead(seconds);
}
