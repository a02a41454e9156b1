// Random OpenCL C statements, each with a function that runs it for one work-item.
#pragma once

#include "utests/kernels/random_expression.h"

namespace zeppole::test::random {

enum class Flow { Next, Break, Continue, Return };
using Statement = Code<Flow>;

class Statements : public Expressions {
 protected:
  using Expressions::Expressions;

  Statement block(unsigned depth, unsigned length);

  Type arrayType_ = anyType();
  bool meets_ = !chance(3);  // the kernel has barriers, and so the local `tally`
  string return_ = "return;";

 private:
  Statement nested(unsigned depth);
  Statement statement(unsigned depth);
  Statement storeToArray();
  Statement storeVector();
  Statement storeByte();
  Statement storeThroughCall();
  Statement atomicUpdate();
  Statement leave(bool uniform);
  Statement branch(unsigned depth, bool uniform);
  Statement loop(unsigned depth, bool uniform);
  std::pair<Statement, Statement> twoBodies(unsigned depth);
  Statement choice(unsigned depth, bool uniform);
  Statement tangle(unsigned depth, bool uniform);

  bool mayBreak_ = false;
  unsigned labels_ = 0;
};

}  // namespace zeppole::test::random
