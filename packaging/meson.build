generator = executable('generate', 'generate.c', dependencies: cli)
meson.add_install_script(generator, get_option('mandir'), get_option('datadir'))
install_data('tracelite-sbatch', install_dir: get_option('bindir'), install_mode: 'rwxr-xr-x')
