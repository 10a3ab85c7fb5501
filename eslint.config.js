import js from "@eslint/js";
import globals from "globals";
import typescript from "typescript-eslint";

export default [
  {
    ignores: [
      "target",
      ".cache",
      "**/dist",
      "src/injected/bundles",
      "src/sandbox/bundle.js",
      "sdk/typescript/src/schema.ts",
    ],
  },
  js.configs.recommended,
  ...typescript.configs.recommended.map((config) => ({ ...config, files: ["**/*.ts", "**/*.mts"] })),
  { languageOptions: { globals: globals.browser } },
  { files: ["tests/**", "benches/**"], languageOptions: { globals: globals.node } },
  { files: ["**/*.jsx"], languageOptions: { parserOptions: { ecmaFeatures: { jsx: true } } } },
  {
    // The service runs these as they are, without bundling.
    files: ["src/injected/early/*.js", "src/api/notte/evaluate.js"],
    languageOptions: { sourceType: "script" },
    rules: { "no-unused-vars": ["error", { vars: "local" }] },
  },
  {
    files: ["src/injected/**/*.js"],
    ignores: ["src/injected/semantics/visibility.js"],
    rules: {
      "no-restricted-properties": ["error", { property: "checkVisibility", message: "Use semantics/visibility.js." }],
    },
  },
];
