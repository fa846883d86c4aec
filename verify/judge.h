// Runs both models on one draw at a time, and keeps the score.
#pragma once

#include "verify/follower.h"
#include "verify/generator.h"
#include "verify/interface.h"
#include "verify/reference.h"
#include "verify/rounding.h"
#include "verify/verify.h"

namespace onnxhone {

// The work, in the time of a multiply-add, that is too little to be worth saving: some 50 ms.
inline constexpr int64_t cheap_work = 2'500'000'000;

struct Finding {
  enum class Kind {
    agrees,
    differs,
    // The original does not run on these inputs. Others may do.
    misfit,
    // We cannot run one of the models.
    unsupported,
    too_costly,
  };

  // For an error that is neither Unsupported nor TooCostly, the kind is `otherwise`.
  static Kind kind_of(const Error& error, Kind otherwise);

  Kind kind = Kind::agrees;
  std::string cause;
  // The original's, if both models ran.
  std::vector<Datum> outputs;
  // Whether what flows into a decision or a probe was compared too.
  bool compared_within = false;
};

class Judge {
 public:
  Judge(const Model& original, const Model& candidate, const Interface& interface,
        const VerifyOptions& options);

  // `announce` is told of each run.
  Finding try_draw(const Draw& draw, FunctionRef<void(std::string_view)> announce);

  // Of the original's runs so far, in the time of a multiply-add.
  int64_t work() const { return work_; }
  // Empty until something has been compared.
  const std::vector<OutputError>& errors() const { return errors_; }
  // By label, how each probe differs that does.
  const std::map<std::string, std::string>& wrong_probes() const { return wrong_probes_; }
  Strings notes() const;

 private:
  // A tensor on which the two runs are compared: one in an output or a probe, or an operand of a decision.
  struct Checkpoint {
    std::string label;
    // Null unless it is in an output.
    OutputError* output;
    Suspect tensors;
    Difference difference;
    // The label of the probe that it is in, if any.
    std::string probe;
  };

  std::vector<Datum> run_candidate(const Draw& draw, Follower& follower);
  std::string add_outputs(std::span<const Datum> ours, std::span<const Datum> theirs, size_t& position,
                          std::vector<Checkpoint>& list);
  std::string add_probes(const Probes& ours, const Probes& theirs, size_t& position,
                         std::vector<Checkpoint>& list);
  static std::string add_datum(const std::string& label, OutputError* output, const Datum& ours,
                               const Datum& theirs, size_t& position, std::vector<Checkpoint>& list);
  std::string judge(std::vector<Checkpoint>& checkpoints, Rerun rerun);
  bool is_excused(const Draw& draw);
  bool is_suspect(const Checkpoint& checkpoint) const;

  const Model& original_;
  const Interface& interface_;
  const VerifyOptions& options_;
  const std::optional<Tolerance> tolerance_;
  Reference own_reference_;
  // That one, or the one in the options.
  Reference& reference_;
  Interpreter candidate_runner_;

  int64_t work_ = 0;
  std::vector<OutputError> errors_;
  // By label, the relative difference that was measured to be rounding.
  std::map<std::string, double> sound_differences_;
  std::map<std::string, std::string> wrong_probes_;
  Branches branches_;
  std::string unpaired_step_, noisy_value_;
  bool has_excused_ = false, has_excused_empty_ = false;
};

}  // namespace onnxhone
