root: true
extends: eslint:recommended
env: {browser: true, es2020: true}
rules:
  eqeqeq: error
  max-len: [error, 100]
  no-eval: error
  no-var: error
  prefer-const: error
  # Names from inputs must never be parsed as markup.
  no-restricted-properties:
    - error
    - property: innerHTML
    - property: outerHTML
    - property: insertAdjacentHTML
