#pragma once

#include <kiss_fftr.h>

#include <functional>
#include <memory>
#include <span>
#include <vector>

/// Tools that every analysis uses.
namespace beatd {

/// Cuts a stream into overlapping frames. Frame n is centred on n / per_second seconds.
class Framer {
 public:
  using Visit = std::function<void(std::span<const float> frame)>;

  Framer(double rate, double per_second, std::size_t size, Visit visit);

  void push(std::span<const float> samples);
  /// Gives the frames that are centred before the end.
  void finish();

 private:
  double hop_;
  std::size_t size_;
  Visit visit_;
  std::vector<float> kept_;
  std::size_t dropped_ = 0;
  std::size_t frames_ = 0;
};

class RealFft {
 public:
  explicit RealFft(std::size_t size, bool inverse = false);

  /// Of Hann-windowed samples. A sine at full scale gives about 1.
  std::span<const float> magnitudes(std::span<const float> frame);

  [[nodiscard]] kiss_fftr_cfg plan() const { return plan_.get(); }

 private:
  std::unique_ptr<kiss_fftr_state, void (*)(void*)> plan_;
  std::vector<float> window_;
  std::vector<float> windowed_;
  std::vector<kiss_fft_cpx> bins_;
  std::vector<float> magnitudes_;
};

/// The power of two that lasts nearest to so many seconds.
std::size_t frame_size(double rate, double seconds);

/// Where a parabola through three values peaks, from -0.5 to 0.5 about the middle one.
double peak_offset(double before, double middle, double after);

/// Mixes stereo to mono, and averages groups of frames to come near a rate.
class Reducer {
 public:
  Reducer(double from_rate, double near_rate);

  [[nodiscard]] double rate() const { return rate_; }
  std::span<const float> reduce(std::span<const float> stereo);

 private:
  std::size_t group_;
  double rate_;
  std::vector<float> stereo_;
  std::vector<float> mono_;
};

}  // namespace beatd
