# The second stage, which each shipped model runs from the first.
epochs: 14
teacher: true
learning_rate: 0.002
frozen_layers: 3
late_share: 0.3
crop_shares: {rice: 0.27, sesame: 0.27, soy: 0.46}
