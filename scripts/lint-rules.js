// Our own rules for oxlint. Its vitest/expect-expect sees only a `test` imported from vitest, and most of ours come
// from test/support/product.js.
const TEST = /^(test|it)$/;
const ASSERTION = /^(expect\w*|assert|fc\.assert)\b/;

/** The `a` of `a.b(c)(d)`. */
const rootOf = (node) => (node.callee || node.object ? rootOf(node.callee ?? node.object) : node);
const isTest = (call) => TEST.test(rootOf(call).name) && call.arguments.some(({ type }) => type.includes('Function'));

const testAsserts = {
  create(context) {
    const silent = new Set();
    return {
      CallExpression(call) {
        if (isTest(call)) silent.add(call);
        if (ASSERTION.test(context.sourceCode.getText(call.callee)))
          for (let node = call; node; node = node.parent) silent.delete(node);
      },
      'Program:exit'() {
        for (const node of silent)
          context.report({
            node,
            message: 'This test asserts nothing. Call expect, or a helper named expectSomething.',
          });
      },
    };
  },
};

export default { meta: { name: 'runagain' }, rules: { 'test-asserts': testAsserts } };
