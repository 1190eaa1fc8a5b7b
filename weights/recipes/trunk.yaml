# The first stage, which all three shipped models share.
epochs: 70
teacher: true
learning_rate: 0.005
late_share: 0
crop_shares: {rice: 0.27, sesame: 0.23, soy: 0.5}
