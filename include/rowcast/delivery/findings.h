#pragma once
#include <algorithm>
#include <functional>
#include <string>
#include <vector>

namespace rowcast {

// An error means that streaming could not work.
enum class Grade { kOk, kWarning, kError };

struct Finding {
  Grade grade = Grade::kOk;
  std::string subject;
  std::string text;
  std::string fix;  // Empty if there is nothing to fix, or if the text has it.
};

// What `rowcast check` prints.
class Findings {
 public:
  void add(Grade grade, std::string subject, std::string text, std::string fix = "") {
    all_.push_back({grade, std::move(subject), std::move(text), std::move(fix)});
  }
  void pass(std::string subject, std::string text) { add(Grade::kOk, std::move(subject), std::move(text)); }
  void append(const Findings& others) { all_.insert(all_.end(), others.all_.begin(), others.all_.end()); }

  // What `work` throws becomes an error, and the result is then false.
  bool attempt(const std::string& subject, const std::function<void()>& work, const std::string& fix = "") {
    try {
      work();
      return true;
    } catch (const std::exception& failure) {
      add(Grade::kError, subject, failure.what(), fix);
      return false;
    }
  }

  [[nodiscard]] const std::vector<Finding>& all() const { return all_; }
  [[nodiscard]] std::size_t count(Grade grade) const {
    return std::ranges::count(all_, grade, &Finding::grade);
  }

 private:
  std::vector<Finding> all_;
};

// Whether this user can write to `path`, or make it in a folder that exists. Adds an error if not.
bool check_writable(const std::string& path, const std::string& subject, Findings& findings);

}  // namespace rowcast
