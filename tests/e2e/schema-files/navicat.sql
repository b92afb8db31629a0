/*
 Navicat Premium Data Transfer

 Source Server         : local
 Source Server Type    : MySQL
 Source Server Version : 80036 (8.0.36)
 Source Host           : localhost:3306
 Source Schema         : test

 File Encoding         : 65001
*/

SET NAMES utf8mb4;
SET FOREIGN_KEY_CHECKS = 0;

-- ----------------------------
-- Table structure for item
-- ----------------------------
DROP TABLE IF EXISTS `item`;
CREATE TABLE `item`  (
  `id` int UNSIGNED NOT NULL AUTO_INCREMENT,
  `größe` varchar(9) CHARACTER SET latin1 COLLATE latin1_swedish_ci NULL DEFAULT NULL COMMENT '尺寸',
  `state` enum('new','done') CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci NOT NULL DEFAULT 'new',
  PRIMARY KEY (`id`) USING BTREE,
  INDEX `by_state`(`state` ASC) USING BTREE
) ENGINE = InnoDB AUTO_INCREMENT = 2 CHARACTER SET = utf8mb4 COLLATE = utf8mb4_general_ci ROW_FORMAT = Dynamic;

BEGIN;
INSERT INTO `item` VALUES (1, 'x', 'new');
COMMIT;

DROP TRIGGER IF EXISTS `tidy`;
delimiter ;;
CREATE TRIGGER `tidy` BEFORE INSERT ON `item` FOR EACH ROW IF NEW.id = 0 THEN SET NEW.id = 1; END IF
;;
delimiter ;

SET FOREIGN_KEY_CHECKS = 1;
