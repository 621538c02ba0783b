"""The programs that tarn is compared with. A `*_script` module runs in a process of its own."""
