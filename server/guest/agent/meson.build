guest_sources += files(
  'acp.c',
  'agent_process.c',
  'agent_routes.c',
  'browser.c',
  'checkpoint.c',
  'checks.c',
  'decisions.c',
  'dependencies.c',
  'journal.c',
  'repair.c',
  'session.c',
  'skills.c',
  'tool_call.c',
  'transcript.c',
  'turn.c',
)
guest_sources += embed.process(files('browser.mjs', 'checkpoint.sh', 'dependencies.sh', 'fetch_skill.sh'))
