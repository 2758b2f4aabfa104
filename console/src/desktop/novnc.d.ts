/// <reference types="novnc__novnc" />
// The published types still have the path of noVNC 1.6.
declare module '@novnc/novnc' {
  export { default } from '@novnc/novnc/lib/rfb';
}
