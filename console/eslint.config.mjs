import js from '@eslint/js';
import hooks from 'eslint-plugin-react-hooks';
import typescript from 'typescript-eslint';

export default typescript.config(js.configs.recommended, typescript.configs.strict, {
  plugins: { hooks },
  rules: {
    eqeqeq: 'error',
    'hooks/rules-of-hooks': 'error',
    'hooks/exhaustive-deps': 'error',
    '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
    'no-restricted-syntax': [
      'error',
      {
        selector: 'JSXAttribute[name.name="dangerouslySetInnerHTML"], MemberExpression[property.name="innerHTML"]',
        message: 'Text from agents, files and logs is never markup.',
      },
    ],
  },
});
