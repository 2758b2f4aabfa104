export * from './action';
export * from './client';
export * from './feed';
export * from './session';
export * from './streams';
