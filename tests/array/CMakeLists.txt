plait_add_test(matmul)
