/* The beatd client library for C, and for every language that can call C.
 *
 * Times are seconds on the clock of beatd_now(). Text is UTF-8. A call that fails returns NULL or
 * -1, and beatd_last_error() tells why. Nothing here calls back, throws, or waits for the network.
 * Any thread may call a client, up to beatd_close(). These structs change only with the soname.
 */
#ifndef BEATD_H
#define BEATD_H

/* NOLINTBEGIN(modernize-*): this is C. */
#include <stdint.h>

#if defined(_WIN32) && defined(BEATD_BUILDING)
#define BEATD_EXPORT __declspec(dllexport)
#else
#define BEATD_EXPORT
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct beatd_client beatd_client;

enum { BEATD_STOPPED, BEATD_PLAYING, BEATD_PAUSED };
enum { BEATD_DISCONNECTED, BEATD_FOLLOWING, BEATD_COASTING };
enum {
  BEATD_TRANSPORT,
  BEATD_CUE_END,
  BEATD_SEGMENT,
  BEATD_BAR,
  BEATD_BEAT,
  BEATD_GRID,
  BEATD_CUE,
  BEATD_FEATURE
};

/* The beat fields mean something only if bpm is not 0. Its text is never freed. */
typedef struct beatd_position {
  const char* segment;
  const char* meter;
  double seconds;
  double beat_phase;      /* From 0 on the beat, towards 1. */
  double elapsed_seconds; /* This and the next never go back. */
  double elapsed_beats;
  double bpm;
  double heard_bpm;
  double speed;
  int64_t beat_index; /* From 0. */
  int64_t bar;        /* From 1. */
  int64_t loop_index;
  int32_t beat_in_bar; /* From 1. */
  int32_t beats_per_bar;
  int32_t state; /* BEATD_PLAYING, ... */
} beatd_position;

typedef struct beatd_pair {
  const char* key;
  const char* value;
} beatd_pair;

/* What it points to lasts until the same thread calls the function that gave it again. */
typedef struct beatd_event {
  const char* topic;
  const char* player;
  const char* name;
  const char* id; /* The same in every message about this event. */
  const beatd_pair* payload;
  const float* values; /* Of a feature. */
  double time;         /* When it is heard. */
  double duration_seconds;
  int64_t index;
  int32_t payload_count;
  int32_t value_count;
  int32_t kind; /* BEATD_BEAT, ... */
  int32_t late;
  int32_t unconfirmed;
  beatd_position position;
} beatd_event;

typedef struct beatd_overview {
  const char* state;
  const char* segment;
  const char* const* states;
  const char* const* stingers;
  const beatd_pair* parameters;
  const uint8_t* peaks; /* 255 is full scale. None until the daemon has worked them out. */
  double peaks_per_second;
  double length_seconds;
  double loop_start_seconds;
  double loop_end_seconds;
  int32_t state_count;
  int32_t stinger_count;
  int32_t parameter_count;
  int32_t peak_count;
} beatd_overview;

enum {
  BEATD_EVENT,      /* `event` is due, for the subscription `source`. */
  BEATD_RETIMED,    /* An announced `event` has a new time. */
  BEATD_HELD,       /* A pause holds it. */
  BEATD_CANCELLED,  /* It will not happen. */
  BEATD_MISSED,     /* `event` has passed the lane `source` unhit. */
  BEATD_CONNECTION, /* It is now `source`, such as BEATD_FOLLOWING; `text` says so in words. */
  BEATD_DONE,       /* The daemon took the request `source`. `text` holds any warnings. */
  BEATD_FAILED      /* It did not, and `text` tells why. */
};

typedef struct beatd_message {
  int32_t type;
  int32_t source;
  const char* text;
  const beatd_overview* overview; /* Only in the answer to beatd_ask_overview(). */
  uint64_t command_id;            /* For the command "cancel ID". */
  double command_time;            /* When it will be heard; 0 if a pause holds it. */
  beatd_event event;
} beatd_message;

typedef struct beatd_window {
  const char* name;
  double within; /* Seconds, early or late. */
} beatd_window;

typedef struct beatd_judgement {
  const char* window; /* The narrowest that holds the error, or "miss". */
  double error;       /* Seconds; negative is early. */
  int32_t hit;
  beatd_event target;
} beatd_judgement;

typedef struct beatd_health {
  double clock_uncertainty;
  double clock_skew_ppm;
  double output_latency;
  int64_t dropouts;
  int32_t connection;
} beatd_health;

typedef struct beatd_mark {
  const char* name; /* Empty for a beat. */
  double seconds;
  double duration_seconds;
} beatd_mark;

BEATD_EXPORT const char* beatd_version(void);
/* Of the last call on this thread that failed. */
BEATD_EXPORT const char* beatd_last_error(void);
BEATD_EXPORT double beatd_now(void);

/* Succeeds with no daemon, and connects when one appears. NULL is the default endpoint. */
BEATD_EXPORT beatd_client* beatd_open(const char* endpoint);
/* Starts a private daemon, and waits until it is up. It ends with the client or the process.
 * The arguments are those of `beatd play`. With a NULL program, it is looked for. */
BEATD_EXPORT beatd_client* beatd_launch(const char* show, const char* const* arguments,
                                        int32_t count, const char* program);
BEATD_EXPORT void beatd_close(beatd_client* client);

/* Returns a number for the subscription. The two leads add up. With `skip_stale`, only the newest
 * event of each topic is kept through a hitch. */
BEATD_EXPORT int32_t beatd_subscribe(beatd_client* client, const char* topic, double lead_seconds,
                                     double lead_beats, int32_t skip_stale);
BEATD_EXPORT int32_t beatd_set_lead(beatd_client* client, int32_t subscription, double lead_seconds,
                                    double lead_beats);
/* Also ends a lane. */
BEATD_EXPORT void beatd_unsubscribe(beatd_client* client, int32_t subscription);
/* Gives the next message and returns 1, or returns 0. Call it until then, once a video frame. */
BEATD_EXPORT int32_t beatd_poll(beatd_client* client, beatd_message* message);
/* For a thread with no frames: sleeps until there may be a message, or for this long. */
BEATD_EXPORT void beatd_wait(beatd_client* client, double seconds);

/* These return 1, or 0 with no daemon or no such player. A NULL player is "main". */
BEATD_EXPORT int32_t beatd_get_position(beatd_client* client, const char* player,
                                        beatd_position* position);
BEATD_EXPORT int32_t beatd_get_position_at(beatd_client* client, const char* player, double time,
                                           beatd_position* position);

/* A feature, such as "loudness", at a time or, with 0, now. Returns how many values it has; 0 until
 * the daemon has worked it out, and while nothing plays. They and the label last until this
 * thread's next call. */
BEATD_EXPORT int32_t beatd_get_feature(beatd_client* client, const char* player, const char* name,
                                       double time, const float** values, const char** label);

/* These fill up to `capacity`, and return how many there are in all. */
BEATD_EXPORT int32_t beatd_upcoming(beatd_client* client, const char* topic, double seconds,
                                    beatd_event* events, int32_t capacity);
BEATD_EXPORT int32_t beatd_active_spans(beatd_client* client, const char* topic,
                                        beatd_event* events, int32_t capacity);
/* The BEATD_BEAT or BEATD_CUE marks in up to an hour of the segment that is playing. */
BEATD_EXPORT int32_t beatd_score_marks(beatd_client* client, const char* player, int32_t kind,
                                       double from_seconds, double to_seconds, beatd_mark* marks,
                                       int32_t capacity);

/* Returns 1, or 0 with no target near. A NULL topic is the beat; no windows are the default ones.
 */
BEATD_EXPORT int32_t beatd_judge(beatd_client* client, double pressed_at, const char* topic,
                                 const beatd_window* windows, int32_t count,
                                 beatd_judgement* judgement);
/* In a lane each target can be hit once, and one that is not is polled as BEATD_MISSED. */
BEATD_EXPORT int32_t beatd_open_lane(beatd_client* client, const char* topic,
                                     const beatd_window* windows, int32_t count);
BEATD_EXPORT int32_t beatd_judge_lane(beatd_client* client, int32_t lane, double pressed_at,
                                      beatd_judgement* judgement);
/* Turns the errors of 8 or more taps into an amount to add to the input offset. */
BEATD_EXPORT int32_t beatd_calibrate(const double* errors, int32_t count, double* offset);
BEATD_EXPORT int32_t beatd_set_offsets(beatd_client* client, double audio, double video,
                                       double input);
BEATD_EXPORT int32_t beatd_get_health(beatd_client* client, beatd_health* health);

/* These return a number for the request, whose answer is polled.
 * Any command, in beatctl's words: "state combat --at bar". */
BEATD_EXPORT int32_t beatd_send(beatd_client* client, const char* command);
/* The same already in words, and no sooner than a time unless that is 0. */
BEATD_EXPORT int32_t beatd_send_words(beatd_client* client, const char* const* words, int32_t count,
                                      double not_before);
BEATD_EXPORT int32_t beatd_ask_overview(beatd_client* client, const char* player,
                                        int32_t with_waveform);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
