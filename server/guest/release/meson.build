guest_sources += files('plan.c', 'release.c')
guest_sources += embed.process(files('release.sh'))
