guest_sources += files('detect.c', 'project.c', 'routes.c')
