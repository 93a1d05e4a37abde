#pragma once

#include <SDL.h>

#include <beatd/client.hpp>
#include <map>

struct Weapon {
  const char* name;
  std::chrono::milliseconds charge;
  float length;
  SDL_Color colour;
};

struct Swing {
  const Weapon* weapon;
  beatd::ClientTime lands_at;
  bool held = false;
};

/// All that is drawn.
struct Scene {
  std::map<std::string, Swing> swings;  ///< By the ids of their cues.
  std::optional<beatd::Position> music;
  int streak = 0;
  std::string verdict;
  beatd::ClientTime judged_at;
  beatd::ClientTime parried_at;
  beatd::ClientTime struck_at;
  const Weapon* struck_with = nullptr;
};

constexpr int kWidth = 960;
constexpr int kHeight = 540;

void draw(SDL_Renderer* renderer, const Scene& scene, beatd::ClientTime now);
