import js from '@eslint/js';
import globals from 'globals';

// Tests also hold code that runs in the browser.
export default [
  js.configs.recommended,
  {
    languageOptions: { globals: { ...globals.node, ...globals.browser } },
    rules: { eqeqeq: 'error', 'no-var': 'error', 'prefer-const': 'error' },
  },
];
