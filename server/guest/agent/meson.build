guest_sources += files(
  'acp.c',
  'agent_process.c',
  'agent_routes.c',
  'checkpoint.c',
  'checks.c',
  'decisions.c',
  'journal.c',
  'session.c',
  'tool_call.c',
  'transcript.c',
  'turn.c',
)
guest_sources += embed.process(files('checkpoint.sh'))
