guest_sources += files('routes.c', 'status.c')
guest_sources += embed.process(files('git.sh'))
