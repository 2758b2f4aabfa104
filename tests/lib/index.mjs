export * from './accounts.mjs';
export * from './api.mjs';
export * from './browser.mjs';
export * from './eventually.mjs';
export * from './http.mjs';
export * from './sandbox.mjs';
export * from './stack.mjs';
export * from './tasks.mjs';
