subdir('lib')
subdir('runtime')
