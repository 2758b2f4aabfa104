subdir('lib')
subdir('guest')
subdir('runtime')
subdir('gateway')
