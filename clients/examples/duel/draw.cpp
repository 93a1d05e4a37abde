#include <array>
#include <numbers>

#include "scene.hpp"

namespace {

constexpr float kFloor = 430;
constexpr float kHero = 350;
constexpr float kEnemy = 610;
constexpr SDL_Color kPale{235, 238, 245, 255};
constexpr SDL_Color kGold{255, 210, 80, 255};
constexpr SDL_Color kRed{235, 80, 75, 255};
constexpr float kHalfTurn = std::numbers::pi_v<float>;

/// From 1 at the moment to 0 after so many seconds.
float glow(beatd::ClientTime now, beatd::ClientTime since, double seconds) {
  return static_cast<float>(std::clamp(1 - beatd::to_seconds(now - since) / seconds, 0.0, 1.0));
}

SDL_Color faded(SDL_Color colour, float part) {
  return {colour.r, colour.g, colour.b, static_cast<Uint8>(255 * part)};
}

void box(SDL_Renderer* renderer, SDL_FRect area, SDL_Color colour) {
  SDL_SetRenderDrawColor(renderer, colour.r, colour.g, colour.b, colour.a);
  SDL_RenderFillRectF(renderer, &area);
}

/// The angle is from the right, turning upwards.
void blade(SDL_Renderer* renderer, SDL_FPoint grip, float angle, float length, SDL_Color colour) {
  const auto corner = [&](float along, float across) {
    return SDL_Vertex{{grip.x + along * std::cos(angle) + across * std::sin(angle),
                       grip.y - along * std::sin(angle) + across * std::cos(angle)},
                      colour,
                      {}};
  };
  const std::array corners{corner(0, 4), corner(0, -4), corner(length * 0.8F, length / -18),
                           corner(length, 0), corner(length * 0.8F, length / 18)};
  constexpr std::array kTriangles{0, 1, 2, 0, 2, 3, 0, 3, 4};
  SDL_RenderGeometry(renderer, nullptr, corners.data(), corners.size(), kTriangles.data(),
                     kTriangles.size());
}

void fighter(SDL_Renderer* renderer, float x, float dip, SDL_Color colour) {
  box(renderer, {x - 20, kFloor - 200 + dip, 40, 40}, colour);
  box(renderer, {x - 30, kFloor - 152 + dip, 60, 90}, colour);
  box(renderer, {x - 30, kFloor - 66, 22, 66}, colour);
  box(renderer, {x + 8, kFloor - 66, 22, 66}, colour);
}

}  // namespace

void draw(SDL_Renderer* renderer, const Scene& scene, beatd::ClientTime now) {
  const float pulse =
      scene.music ? static_cast<float>(std::pow(1 - scene.music->beat_phase, 3)) : 0;
  const bool combat = scene.music && scene.music->segment == "combat";
  SDL_SetRenderDrawBlendMode(renderer, SDL_BLENDMODE_BLEND);
  box(renderer, {0, 0, kWidth, kHeight},
      combat ? SDL_Color{46, 14, 22, 255} : SDL_Color{14, 22, 42, 255});
  box(renderer, {0, kFloor, kWidth, kHeight - kFloor}, faded(kPale, 0.06F + 0.1F * pulse));
  const bool hurt = scene.verdict == "hit" && glow(now, scene.judged_at, 0.4) > 0;
  fighter(renderer, kHero, 8 * pulse, hurt ? kRed : kPale);
  fighter(renderer, kEnemy, 8 * pulse, {130, 110, 170, 255});
  blade(renderer, {kHero + 36, kFloor - 110}, 0.2F + 1.0F * glow(now, scene.parried_at, 0.25), 140,
        kPale);

  // A weapon rises while it charges and falls in the last fifth. Its marker slides to the line.
  const SDL_FPoint grip{kEnemy - 36, kFloor - 130};
  box(renderer, {kHero - 2, kFloor + 25, 4, 60}, kPale);
  for (const auto& [id, swing] : scene.swings) {
    const Weapon& weapon = *swing.weapon;
    const auto seconds = static_cast<float>(
        beatd::to_seconds(swing.held ? weapon.charge / 2 : swing.lands_at - now));
    const float left =
        std::clamp(seconds / static_cast<float>(beatd::to_seconds(weapon.charge)), 0.0F, 1.0F);
    blade(renderer, grip, kHalfTurn - 2 * std::min(left / 0.2F, (1 - left) / 0.8F), weapon.length,
          weapon.colour);
    box(renderer, {kHero + 600 * seconds - 12, kFloor + 43, 24, 24}, weapon.colour);
  }
  if (const float flash = glow(now, scene.struck_at, 0.2);
      flash > 0 && scene.struck_with != nullptr) {
    blade(renderer, grip, kHalfTurn, scene.struck_with->length,
          faded(scene.struck_with->colour, flash));
  }
  if (scene.verdict == "perfect" || scene.verdict == "good") {
    const float spark = glow(now, scene.judged_at, 0.35);
    for (int ray = 0; ray < 8; ++ray) {
      blade(renderer, {kHero + 90, kFloor - 150}, static_cast<float>(ray) * kHalfTurn / 4,
            110 - 70 * spark, faded(scene.verdict == "perfect" ? kGold : kPale, spark));
    }
  }
  for (int pip = 0; pip < 16; ++pip) {
    box(renderer, {static_cast<float>(244 + 30 * pip), 40, 22, 22},
        pip < scene.streak ? kGold : faded(kPale, 0.12F));
  }
  SDL_RenderPresent(renderer);
}
