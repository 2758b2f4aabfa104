guest_sources += files('actions.c', 'desktop.c', 'routes.c', 'tools.c', 'viewer.c')
guest_sources += embed.process(files('desktop.sh'))
