// A sword duel in which the music is the level. Space parries, P pauses.
//   beatd_duel [--autoplay] [--blows N] [--join ENDPOINT] [options of beatd play]
#include <array>
#include <iostream>
#include <thread>
#include <utility>

#include "scene.hpp"

namespace {

using namespace std::chrono_literals;
using beatd::ClientTime;

constexpr auto kFrame = 16'667us;
constexpr std::array<Weapon, 3> kWeapons{{{"dagger", 250ms, 110, {120, 230, 160, 255}},
                                          {"sword", 500ms, 170, {140, 200, 255, 255}},
                                          {"axe", 900ms, 210, {255, 150, 70, 255}}}};

class Duel {
 public:
  explicit Duel(beatd::Client& music)
      : music_(music),
        // A lane lets each attack be parried once, and tells of those that were not.
        parries_(music.lane("cue/main/attack/",
                            {.windows = {{"perfect", 35ms}, {"good", 100ms}},
                             .on_miss = [this](const beatd::Event&) { score("hit"); }})) {
    for (const Weapon& weapon : kWeapons) {
      // Each weapon hears of its cues one charge time before they sound, at any tempo or speed.
      const auto aim = [this, &weapon](const beatd::Event& cue) {
        scene.swings[cue.id] = {&weapon, cue.local_time};
      };
      attacks_.push_back(music.on(
          std::string("cue/main/attack/") + weapon.name,
          {.lead = weapon.charge,
           .on_retime = aim,
           .on_hold = [this, &weapon](
                          const beatd::Event& cue) { scene.swings[cue.id] = {&weapon, {}, true}; },
           .on_cancel = [this](const beatd::Event& cue) { scene.swings.erase(cue.id); }},
          aim));
    }
  }

  void parry(ClientTime pressed_at) {
    scene.parried_at = pressed_at;
    const auto result = parries_.judge(pressed_at);
    score(result && result->hit ? result->window : "miss");
  }

  /// Returns how many blows land in this frame.
  int update(ClientTime now) {
    music_.poll();
    scene.music = music_.position();
    return static_cast<int>(std::erase_if(scene.swings, [&](const auto& entry) {
      const Swing& swing = entry.second;
      if (swing.held || swing.lands_at > now + kFrame / 2) {
        return false;
      }
      scene.struck_at = now;
      scene.struck_with = swing.weapon;
      std::cout << "blow " << entry.first << ' ' << now.time_since_epoch().count() << std::endl;
      return true;
    }));
  }

  Scene scene;

 private:
  void score(const std::string& verdict) {
    const bool parried = verdict == "perfect" || verdict == "good";
    const int before = std::exchange(scene.streak, parried ? scene.streak + 1 : 0);
    scene.verdict = verdict;
    scene.judged_at = music_.now();
    if (verdict == "perfect") {
      music_.stinger("ring");
    }
    if (scene.streak == 3) {
      music_.set_state("combat");  // On the next bar, as the show says.
    } else if (scene.streak == 8) {
      music_.set_speed(1.15, 1s);
    } else if (!parried && before >= 3) {
      music_.set_state("calm");
      music_.set_speed(1, 1s);
    }
  }

  beatd::Client& music_;
  beatd::Lane parries_;
  std::vector<beatd::Subscription> attacks_;
};

/// False when the player leaves.
bool handle_keys(Duel& duel, beatd::Client& music) {
  for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
    const SDL_Keycode key =
        event.type == SDL_KEYDOWN && event.key.repeat == 0 ? event.key.keysym.sym : 0;
    if (event.type == SDL_QUIT || key == SDLK_ESCAPE) {
      return false;
    }
    if (key == SDLK_SPACE) {
      duel.parry(music.now() - std::chrono::milliseconds{SDL_GetTicks() - event.key.timestamp});
    } else if (key == SDLK_p) {
      duel.scene.music&& duel.scene.music->state == beatd::PlayState::playing ? music.pause()
                                                                              : music.resume();
    }
  }
  return true;
}

/// Takes an option and its value out of the arguments.
std::string take(std::vector<std::string>& arguments, const char* option) {
  const auto at = std::ranges::find(arguments, option);
  std::string value = arguments.end() - at >= 2 ? at[1] : "";
  arguments.erase(at, value.empty() ? at : at + 2);
  return value;
}

void play(std::vector<std::string> arguments) {
  const bool autoplay = std::erase(arguments, "--autoplay") > 0;
  const int last_blow = std::stoi("0" + take(arguments, "--blows"));
  const std::string endpoint = take(arguments, "--join");
  SDL_Window* window = nullptr;
  SDL_Renderer* renderer = nullptr;
  if (SDL_Init(SDL_INIT_VIDEO) != 0 ||
      SDL_CreateWindowAndRenderer(kWidth, kHeight, 0, &window, &renderer) != 0) {
    throw beatd::Error(SDL_GetError());
  }
  SDL_SetWindowTitle(window, "Duel: space parries, P pauses");
  const std::unique_ptr<char, void (*)(void*)> folder(SDL_GetBasePath(), SDL_free);
  beatd::Client music =
      endpoint.empty()
          ? beatd::Client::launch(std::string(folder.get()) + "duel-music/show.toml", {arguments})
          : beatd::Client({.endpoint = endpoint});
  Duel duel(music);
  std::cout << "ready" << std::endl;
  ClientTime frame = music.now();
  for (int blows = 0; (last_blow == 0 || blows < last_blow) && handle_keys(duel, music);) {
    const ClientTime now = music.now();
    const int landed = duel.update(now);
    if (blows += landed; autoplay && landed > 0) {
      duel.parry(now);
    }
    draw(renderer, duel.scene, now);
    // SDL stamps keys as it reads them, so it is asked often while the frame runs out.
    for (frame = std::max(frame + kFrame, music.now()); music.now() < frame; SDL_PumpEvents()) {
      std::this_thread::sleep_until(std::min(frame, music.now() + 2ms));
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    play({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "beatd_duel: " << error.what() << '\n';
    return EXIT_FAILURE;
  }
  SDL_Quit();
  return EXIT_SUCCESS;
}
