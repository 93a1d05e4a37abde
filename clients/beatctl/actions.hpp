#pragma once

#include <string>
#include <vector>

#include "beatd/client.hpp"
#include "beatd/v1/control.pb.h"

/// What beatctl does once its options are read. Each throws Error.
namespace beatd::ctl {

struct Options {
  std::string endpoint;
  bool json = false;
  std::string player = "main";
  std::string only_player;  ///< Empty for all.
  std::vector<std::string> topics;
  std::size_t count = 0;  ///< Of events or taps, after which to stop; 0 for no limit.
  Offsets offsets;
  std::string key_file;
  std::string relay_from;
  std::string relay_to;
};

/// One request and its reply, which is not an error.
v1::Reply ask(const Options& options, const v1::Request& request);

void print_position(const Options& options);
void print_status(const Options& options);
void print_catalogue(const Options& options);
void print_pending(const Options& options);
void send_command(const Options& options, const std::vector<std::string>& words);

void watch(const Options& options);
void monitor(const Options& options);
void tap(const Options& options);
void calibrate_taps(const Options& options);

void make_key(const Options& options);
void relay(const Options& options);

/// Flushes, so that a pipe gets each line as it happens.
void print_line(const std::string& line);

}  // namespace beatd::ctl
