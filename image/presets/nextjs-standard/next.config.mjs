/** @type {import("next").NextConfig} */
const config = {
  experimental: { agentUpgrade: false },
};

export default config;
