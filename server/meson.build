subdir('lib')
subdir('runtime')
subdir('gateway')
