/* The scenario of system/test_bindings.py, in C. With "time", it times its calls instead. */
#include <beatd.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void say(const char* step, int passed) {
  printf("%s %s\n", step, passed ? "ok" : "FAILED");
  (void)fflush(stdout);
}

static beatd_message await(beatd_client* music, int type, int source) {
  for (beatd_message message;; beatd_wait(music, 1)) {
    while (beatd_poll(music, &message) > 0) {
      if (message.type == type && message.source == source) {
        return message;
      }
    }
  }
}

static void time_calls(beatd_client* music) {
  const int count = 5000000;
  beatd_position position;
  beatd_message message;
  const double start = beatd_now();
  for (int i = 0; i < count; ++i) {
    beatd_get_position(music, NULL, &position);
  }
  const double middle = beatd_now();
  for (int i = 0; i < count; ++i) {
    beatd_poll(music, &message);
  }
  printf("position %.0f ns, poll %.0f ns\n", (middle - start) / count * 1e9,
         (beatd_now() - middle) / count * 1e9);
}

static void query(beatd_client* music) {
  beatd_event events[2];
  beatd_mark marks[4];
  beatd_position position;
  const beatd_message overview = await(music, BEATD_DONE, beatd_ask_overview(music, NULL, 0));
  say("queries", strcmp(overview.overview->segment, "clock") == 0 &&
                     beatd_upcoming(music, "beat/", 1, events, 2) >= 3 &&
                     beatd_get_position_at(music, NULL, events[1].time + 0.001, &position) == 1 &&
                     position.beat_index == events[1].position.beat_index &&
                     beatd_score_marks(music, NULL, BEATD_CUE, 0, 99, marks, 4) == 1 &&
                     marks[0].seconds == 30 && beatd_subscribe(music, "beets/", 0, 0, 0) < 0 &&
                     strstr(beatd_last_error(), "beets") != NULL && beatd_poll(NULL, NULL) < 0 &&
                     beatd_open("nonsense") == NULL);
}

int main(int argc, char** argv) {
  beatd_client* music = beatd_open(NULL);
  const int beats = beatd_subscribe(music, "beat/main/", 0, 0, 0);
  if (argc > 1 && strcmp(argv[1], "time") == 0) {
    await(music, BEATD_EVENT, beats);
    time_calls(music);
    return EXIT_SUCCESS;
  }
  say("absent",
      strstr(await(music, BEATD_CONNECTION, BEATD_DISCONNECTED).text, "no daemon") != NULL);

  const beatd_event first = await(music, BEATD_EVENT, beats).event;
  const beatd_event second = await(music, BEATD_EVENT, beats).event;
  say("beats", second.index == first.index + 1 && fabs(second.time - first.time - 0.25) < 0.005);

  beatd_judgement judgement;
  say("judgement", beatd_judge(music, second.time + 0.06, NULL, NULL, 0, &judgement) == 1 &&
                       strcmp(judgement.window, "good") == 0 &&
                       fabs(judgement.error - 0.06) < 0.01);

  const int swords = beatd_subscribe(music, "cue/main/sword/", 9, 0, 0);
  beatd_send(music, "seek 20.5s");
  const beatd_event cue = await(music, BEATD_EVENT, swords).event;
  say("lead", cue.time > beatd_now() + 1 && strcmp(cue.payload[0].value, "é") == 0);
  const int64_t index = cue.index;
  beatd_send(music, "seek 0s");
  say("cancel", await(music, BEATD_CANCELLED, swords).event.index == index);
  query(music);

  await(music, BEATD_CONNECTION, BEATD_DISCONNECTED);
  await(music, BEATD_CONNECTION, BEATD_FOLLOWING);
  say("restart", await(music, BEATD_EVENT, beats).event.position.bpm == 200);
  beatd_close(music);

  int opened = 0;
  for (int cycle = 0; cycle < 100; ++cycle) {
    music = beatd_open(NULL);
    opened += music != NULL;
    if (cycle % 2 == 0) {
      await(music, BEATD_CONNECTION, BEATD_FOLLOWING);
    }
    beatd_close(music);
  }
  say("cycles", opened == 100);
  return EXIT_SUCCESS;
}
