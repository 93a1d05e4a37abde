export type Position = {
    state: "stopped" | "playing" | "paused";
    segment: string;
    seconds: number;
    /**
     * From 0.
     */
    beat_index: number;
    /**
     * From 1.
     */
    bar: number;
    /**
     * From 1.
     */
    beat_in_bar: number;
    beats_per_bar: number;
    /**
     * From 0 on the beat, towards 1.
     */
    beat_phase: number;
    elapsed_seconds: number;
    elapsed_beats: number;
    loop_index: number;
    /**
     * 0 if there is no tempo.
     */
    bpm: number;
    heard_bpm: number;
    meter: string;
    speed: number;
};
export type MusicEvent = {
    kind: string;
    topic: string;
    player: string;
    name: string;
    payload: Record<string, string>;
    /**
     * Of a feature.
     */
    values: number[];
    /**
     * The same in every message about this event.
     */
    id: string;
    index: number;
    duration_seconds: number;
    /**
     * When it is heard.
     */
    time_ms: number;
    late: boolean;
    unconfirmed: boolean;
    revision: "none" | "retimed" | "held" | "cancelled";
    position: Position;
};
export type Health = {
    /**
     * Of the bridge to the daemon.
     */
    connection: "none" | "following" | "coasting";
    clock_uncertainty_ms: number;
    clock_skew_ppm: number;
    output_latency_ms: number;
    dropouts: number;
};
export type SubscribeOptions = {
    /**
     * Such as "350ms" or "2beats".
     */
    lead?: string;
    /**
     * An announced event has moved or is off.
     */
    onRevision?: (event: MusicEvent) => void;
};
export type Judgement = {
    target: MusicEvent;
    error_ms: number;
    window: string;
    hit: boolean;
};
export type Receipt = {
    command_id: number;
    time_ms: number | null;
    warnings: string[];
};
export type CoursePoint = {
    time_ms: number;
    position: Position;
    beats_per_second: number;
};
export declare class Beatd {
    #private;
    /** Whether the bridge takes commands from this page. */
    mayCommand: boolean;
    /** @type {Health | null} Null while there is no bridge. */
    health: Health | null;
    /**
     * Connects, syncs clocks and reconnects by itself.
     * @param {{url?: string, token?: string}} [options] By default, the bridge that served this module.
     */
    constructor({ url, token }?: {
        url?: string;
        token?: string;
    });
    /** How far this page's idea of the bridge's clock can be out; null with no bridge. */
    get uncertaintyMs(): number | null;
    /**
     * @param {string} topic Such as "beat/main/" or "cue/main/sword/".
     * @param {(event: MusicEvent) => void} callback
     * @param {SubscribeOptions} [options]
     * @returns {() => void} Ends the subscription.
     */
    on(topic: string, callback: (event: MusicEvent) => void, options?: SubscribeOptions): () => void;
    /**
     * What is heard now, with no round trip. Null while there is no daemon.
     * @returns {Position | null}
     */
    position(player?: string, time?: number): Position | null;
    /**
     * @param {number} time Of the input, such as a DOM event's timeStamp.
     * @param {Record<string, number>} [windows] Names and their widths in milliseconds.
     * @returns {Promise<Judgement | null>}
     */
    judge(time: number, topic?: string, windows?: Record<string, number>): Promise<Judgement | null>;
    /**
     * @param {string} topic
     * @param {number} windowMs Up to 20,000.
     * @returns {Promise<MusicEvent[]>}
     */
    upcoming(topic: string, windowMs: number): Promise<MusicEvent[]>;
    /**
     * @param {string} command In beatctl's words, such as "state combat --at bar".
     * @returns {Promise<Receipt>}
     */
    send(command: string): Promise<Receipt>;
    /**
     * Any request of the protocol. Times in it and in its result are on the bridge's clock.
     * @param {string} type
     * @param {object} [fields]
     * @returns {Promise<any>}
     */
    request(type: string, fields?: object): Promise<any>;
    close(): void;
}
