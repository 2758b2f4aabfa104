import tailwind from '@tailwindcss/vite';
import react from '@vitejs/plugin-react';
import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vite';
import { compression } from 'vite-plugin-compression2';

export default defineConfig({
  plugins: [react(), tailwind(), compression({ algorithms: ['gzip'], skipIfLargerOrEqual: false })],
  resolve: { alias: { '@sandboxd/client': fileURLToPath(new URL('client/src/index.ts', import.meta.url)) } },
  build: {
    // The content security policy allows no font from a data: URL.
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    // What every page needs is one file, which compresses better than twenty.
    rolldownOptions: { output: { codeSplitting: { groups: [{ name: 'core', tags: ['$initial'] }] } } },
  },
  server: { proxy: { '/v1': { target: process.env.SANDBOXD_URL ?? 'http://127.0.0.1:9090', ws: true } } },
});
